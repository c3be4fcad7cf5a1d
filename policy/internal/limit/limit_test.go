package limit

import (
	"testing"

	"github.com/hashicorp/hcl/v2"
)

func TestTokensAreBoundedAboveRealUse(t *testing.T) {
	m := NewMeter(t.Context())
	if !m.Spend(Tokens, 500_000, hcl.Range{}) || m.Spend(Tokens, 1, hcl.Range{}) {
		t.Error("exactly 500,000 tokens must be admitted")
	}
}

func TestParsingLeavesFewerSteps(t *testing.T) {
	for tokens, steps := range map[int]int{0: 5_000_000, 400_000: 5_000_000, 500_000: 3_800_000} {
		m := NewMeter(t.Context())
		if !m.Spend(Tokens, tokens, hcl.Range{}) || !m.Spend(Steps, steps, hcl.Range{}) || m.Spend(Steps, 1, hcl.Range{}) {
			t.Errorf("%d tokens must leave exactly %d steps", tokens, steps)
		}
	}
}
