package limit

import (
	"testing"

	"github.com/hashicorp/hcl/v2"
)

func TestParsingLeavesFewerSteps(t *testing.T) {
	for tokens, steps := range map[int]int{0: 5_000_000, 400_000: 5_000_000, 750_000: 3_600_000} {
		m := NewMeter(t.Context())
		if !m.Spend(Tokens, tokens, hcl.Range{}) || !m.Spend(Steps, steps, hcl.Range{}) || m.Spend(Steps, 1, hcl.Range{}) {
			t.Errorf("%d tokens must leave exactly %d steps", tokens, steps)
		}
	}
}
