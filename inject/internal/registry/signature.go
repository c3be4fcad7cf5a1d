package registry

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"

	"github.com/tfgate/tfgate/inject/internal/provider"
)

type signingKey struct {
	Armor string `json:"ascii_armor"`
}

// checkSignature accepts a signature by any of the keys. Like the CLIs it lets expiry pass, since
// releases outlive the keys that signed them.
func checkSignature(keys []signingKey, document, signature []byte) (provider.Trust, error) {
	var trust provider.Trust
	for _, key := range keys {
		ring, err := openpgp.ReadArmoredKeyRing(strings.NewReader(key.Armor))
		if err == nil {
			_, err = openpgp.CheckDetachedSignature(ring, bytes.NewReader(document), bytes.NewReader(signature), nil)
		}
		switch {
		case err == nil:
			return provider.Signed, nil
		case errors.Is(err, pgperrors.ErrKeyExpired), errors.Is(err, pgperrors.ErrSignatureExpired):
			trust = provider.ExpiredKey
		case !errors.Is(err, pgperrors.ErrUnknownIssuer):
			return "", provider.Errorf(provider.Rejected, "the signature of its checksums is not valid: %v", err)
		}
	}
	if trust == "" {
		return "", provider.Errorf(provider.Rejected, "the signature of its checksums is by none of the keys that its registry lists")
	}
	return trust, nil
}

// readChecksums returns the zh hash of one file in a SHA256SUMS document, and those of all.
func readChecksums(document, filename string) (own string, all []string) {
	for line := range strings.Lines(document) {
		fields := strings.Fields(line)
		if len(fields) < 2 {
			continue
		}
		if sum, err := hex.DecodeString(fields[0]); err == nil && len(sum) == sha256.Size {
			all = append(all, "zh:"+hex.EncodeToString(sum))
			if own == "" && fields[1] == filename {
				own = all[len(all)-1]
			}
		}
	}
	return own, all
}
