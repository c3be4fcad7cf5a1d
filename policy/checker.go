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
