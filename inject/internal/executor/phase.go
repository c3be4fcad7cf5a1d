package executor

import (
	"path"

	"github.com/tfgate/tfgate/inject/internal/cli"
	"github.com/tfgate/tfgate/inject/internal/spec"
)

// Phase tells the pod's phase from its command lines. When it can't, why says what is in the way.
func (s Set) Phase() (phase spec.Phase, why string) {
	var plans, applies, destroys, opaque bool
	saved := map[string][]bool{} // for each plan file written here, whether each plan destroys
	for _, c := range s.Executors {
		opaque = opaque || c.Opaque
		for _, call := range c.Calls {
			switch {
			case call.Vague:
				return "", c.String() + " gives the CLI an argument that is known only at run time"
			case call.Step == cli.Plan:
				plans = true
				saved[path.Clean(call.Out)] = append(saved[path.Clean(call.Out)], call.Destroy)
			case call.Step == cli.Apply && call.PlanFile != "":
				modes, ok := saved[path.Clean(call.PlanFile)]
				if !ok {
					return "", c.String() + " applies a saved plan, which may or may not be a destroy plan"
				}
				for _, destroy := range modes {
					applies, destroys = applies || !destroy, destroys || destroy
				}
			case call.Step == cli.Apply:
				applies = true
			case call.Step == cli.Destroy:
				destroys = true
			}
		}
	}
	switch {
	case applies && destroys:
		return "", "the pod runs both apply and destroy"
	case applies:
		return spec.Apply, ""
	case destroys:
		return spec.Destroy, ""
	case plans && opaque:
		return "", "the pod plans, and also runs a program that may apply"
	case plans:
		return spec.Plan, ""
	}
	return "", "no command line shows a plan, an apply or a destroy"
}
