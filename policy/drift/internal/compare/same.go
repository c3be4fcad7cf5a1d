package compare

import (
	"encoding/json"
	"math/big"
	"regexp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/tfgate/tfgate/policy/drift/internal/schema"
	"github.com/tfgate/tfgate/policy/drift/internal/tree"
)

// same reports whether a live value means what an intended one does. A live map may have more members.
func (w *walker) same(n *schema.Node, intent, live any) bool {
	return same(n, w.path.Back(1), w.path.Back(0), intent, live)
}

func same(n *schema.Node, outer, name string, intent, live any) bool {
	switch intent := intent.(type) {
	case map[string]any:
		live, ok := live.(map[string]any)
		for member, value := range intent {
			if value != nil && (live[member] != nil || !tree.IsZero(value)) && !same(n.Member(member), name, member, value, live[member]) {
				return false
			}
		}
		return ok
	case []any:
		live, ok := live.([]any)
		return ok && slices.EqualFunc(intent, live, func(a, b any) bool { return same(n.Item(), name, "", a, b) })
	}
	if intent == live {
		return true
	}
	a, aOK := short(intent)
	b, bOK := short(live)
	if !aOK || !bOK {
		return false
	}
	if n.IsQuantity() || n == nil && (outer == "limits" || outer == "requests") {
		x, xErr := resource.ParseQuantity(a)
		y, yErr := resource.ParseQuantity(b)
		return xErr == nil && yErr == nil && x.Cmp(y) == 0
	}
	_, aOK = intent.(json.Number)
	_, bOK = live.(json.Number)
	if !aOK || !bOK {
		return false
	}
	x, aOK := new(big.Rat).SetString(a)
	y, bOK := new(big.Rat).SetString(b)
	return aOK && bOK && x.Cmp(y) == 0
}

// hugeExponent matches a number that would take minutes to expand.
var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{4}`)

// short returns the text of a string or a number that is cheap to do sums with.
func short(value any) (text string, ok bool) {
	switch value := value.(type) {
	case string:
		text = value
	case json.Number:
		text = string(value)
	}
	return text, text != "" && len(text) <= 64 && !hugeExponent.MatchString(text)
}

// sameDuration allows for controllers that write "1h" back as "1h0m0s".
func sameDuration(intent, live any) bool {
	d, err := time.ParseDuration(tree.Text(intent))
	return err == nil && live == d.String()
}
