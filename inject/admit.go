package inject

import "context"

// Admit is Validate and then, unless that denies, Mutate, for the cost of one decision.
func (in *Injector) Admit(ctx context.Context, podJSON []byte, s Surroundings) (Answer, error) {
	a, err := in.Validate(ctx, podJSON, s)
	if err == nil && a.decision != nil && !a.Denied() {
		a.Patch, err = a.decision.Patch()
	}
	return a, err
}
