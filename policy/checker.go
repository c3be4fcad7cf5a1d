package policy

import (
	"context"

	"github.com/tfgate/tfgate/policy/internal/engine"
)

// Checker runs checks for a server: a few at a time, with a bounded cache of results by content and policy.
type Checker struct{ checker *engine.Checker }

// NewChecker returns a Checker with an empty cache.
func NewChecker() *Checker { return &Checker{engine.NewChecker()} }

// Check is p.Check, once it is this check's turn. If ctx ends first, the module is denied.
func (c *Checker) Check(ctx context.Context, p *Policy, m Module) Result {
	return Result{c.checker.Check(ctx, p.entry.Policy, p.entry.Encoded, m)}
}

// WithTurns lets a server say when a Checker's checks run under ctx. Each first calls turn(false). One that
// proves costly in time or memory is given up, calls turn(true), and starts again. turn waits, and
// returns what to call when the check has run; to refuse, it ends ctx and returns nil.
func WithTurns(ctx context.Context, turn func(costly bool) (done func())) context.Context {
	return engine.WithTurn(ctx, turn)
}
