package rules

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfgate/tfgate/policy/internal/config"
	"github.com/tfgate/tfgate/policy/internal/finding"
	"github.com/tfgate/tfgate/policy/internal/funcs"
)

// unknownFunction denies calls of functions that the engine doesn't have. Within try or can, where the CLIs
// swallow the error, it only warns.
func unknownFunction(c *Check) {
	for m, s := range c.sites {
		if s.Kind != config.Value {
			continue
		}
		var guarded hcl.Range
		for _, call := range s.Calls {
			p := finding.Problem{At: call.NameRange, Advisory: guarded.ContainsOffset(call.NameRange.Start.Byte)}
			f := funcs.Find(call.Name)
			switch parts := strings.Split(call.Name, "::"); {
			case len(parts) >= 3 && parts[0] == "provider":
				if m.Required[parts[1]] == nil {
					p.Message, p.Remedy = "provider "+parts[1]+" must be required before its functions are called", "add it to required_providers"
					p.Partial = !m.Whole
					p.Advisory = p.Advisory || !c.terraformOnly() && m.Declared["provider."+parts[1]] != nil
				}
			case f == nil:
				p.Message, p.Remedy = "there is no function "+call.Name, c.Log.Suggest(call.Name, funcs.Names(), "use one that the CLI has")
			case f.Only != "" && c.Input.Engine != "" && f.Only != c.Input.Engine:
				p.Message, p.Remedy = fmt.Sprintf("only %s has the function %s", config.Title(f.Only), call.Name), "use another"
			case (funcs.Bare(call.Name) == "try" || funcs.Bare(call.Name) == "can") && !p.Advisory:
				guarded = call.Range()
			}
			if p.Message != "" {
				c.add(p)
			}
		}
	}
}
