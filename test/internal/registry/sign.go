package registry

import (
	"net/http"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

// signing dates keys and signatures in the past. RSA is the one algorithm that every CLI release reads.
func signing(lifetime time.Duration) *packet.Config {
	return &packet.Config{
		Algorithm: packet.PubKeyAlgoRSA, RSABits: 2048, KeyLifetimeSecs: uint32(lifetime.Seconds()),
		Time: func() time.Time { return time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC) },
	}
}

// newKeys returns a lasting key, and the same key as it would be published with an expiry, now past.
func newKeys() (key, expired *openpgp.Entity, err error) {
	if key, err = openpgp.NewEntity("Test registry", "", "registry@example.com", signing(0)); err != nil {
		return nil, nil, err
	}
	expired = &openpgp.Entity{PrimaryKey: key.PrimaryKey, PrivateKey: key.PrivateKey, Identities: map[string]*openpgp.Identity{}}
	return key, expired, expired.AddUserId("Expired key", "", "registry@example.com", signing(time.Hour))
}

func (r *Registry) signer(f Faults) *openpgp.Entity {
	if f.ExpiredKey {
		return r.expired
	}
	return r.key
}

func armored(key *openpgp.Entity) string {
	var text strings.Builder
	w, _ := armor.Encode(&text, openpgp.PublicKeyType, nil) // writing to memory can't fail
	_ = key.Serialize(w)
	_ = w.Close()
	return text.String()
}

func (r *Registry) signature(x exchange, rel *release, a *archive) {
	text := rel.checksums(a)
	if x.faults.BadSignature {
		text += "\n"
	}
	if err := openpgp.DetachSign(x, r.signer(x.faults), strings.NewReader(text), signing(0)); err != nil {
		http.Error(x, err.Error(), http.StatusInternalServerError)
	}
}
