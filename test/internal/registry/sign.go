package registry

import (
	"net/http"
	"strings"
	"sync"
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

// keys are a lasting key, and the same key as it would be published with an expiry, now past.
type keys struct{ lasting, expired *openpgp.Entity }

// sharedKeys serve every registry in a process, since making them is slow.
var sharedKeys = sync.OnceValues(func() (keys, error) {
	key, err := openpgp.NewEntity("Test registry", "", "registry@example.com", signing(0))
	if err != nil {
		return keys{}, err
	}
	expired := &openpgp.Entity{PrimaryKey: key.PrimaryKey, PrivateKey: key.PrivateKey, Identities: map[string]*openpgp.Identity{}}
	return keys{key, expired}, expired.AddUserId("Expired key", "", "registry@example.com", signing(time.Hour))
})

func (r *Registry) signer(f Faults) *openpgp.Entity {
	if f.ExpiredKey {
		return r.keys.expired
	}
	return r.keys.lasting
}

func armored(key *openpgp.Entity) string {
	var text strings.Builder
	w, _ := armor.Encode(&text, openpgp.PublicKeyType, nil) // writing to memory can't fail
	_ = key.Serialize(w)
	_ = w.Close()
	return text.String()
}

func (r *Registry) signature(x exchange, rel *release, a *archive) {
	text := rel.checksums(a, x.faults)
	if x.faults.BadSignature {
		text += "\n"
	}
	if err := openpgp.DetachSign(x, r.signer(x.faults), strings.NewReader(text), signing(0)); err != nil {
		http.Error(x, err.Error(), http.StatusInternalServerError)
	}
}
