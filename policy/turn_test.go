package policy_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/tfgate/tfgate/policy"
)

func TestACostlyCheckTakesASecondTurnForTheSameVerdict(t *testing.T) {
	p := define(t, restricted)
	for text, want := range map[string][]bool{
		"": {false},
		"locals { a = [" + strings.Repeat("1,", 30_000) + "] }\n":                {false, true},
		"locals { a = [for i in range(300) : [for j in range(300) : i * j]] }\n": {false, true},
		strings.Repeat("#"+strings.Repeat(" ", 1000)+"\n", 1100):                 {false, true},
	} {
		var turns []bool
		held := 0
		ctx := policy.WithTurns(t.Context(), func(costly bool) func() {
			if held++; held > 1 {
				t.Error("a check waits while it holds a turn")
			}
			turns = append(turns, costly)
			return func() { held-- }
		})
		checker, m := policy.NewChecker(), module("main.tf", text+mustBeGood+withProvisioner)
		checker.Check(ctx, p, m)
		got := checker.Check(ctx, p, m) // from the cache, with no turn
		if !slices.Equal(turns, want) || held != 0 || !slices.Equal(got.Findings, p.Check(t.Context(), m).Findings) {
			t.Errorf("%.30q: turns %v, %d held, findings %s", text, turns, held, got.Findings)
		}
	}
}

func TestACheckWithNoTurnDeniesAndIsForgotten(t *testing.T) {
	checker, p, m := policy.NewChecker(), define(t, baseline), module("main.tf", "")
	ctx, cancel := context.WithCancel(t.Context())
	refuse := func(bool) func() { cancel(); return nil }
	if !checker.Check(policy.WithTurns(ctx, refuse), p, m).Denied() || checker.Check(t.Context(), p, m).Denied() {
		t.Error("a check that had no turn passed, or its denial was kept")
	}
}
