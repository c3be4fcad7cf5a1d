package gate

import (
	"slices"
	"strings"

	"github.com/tfgate/tfgate/inject/internal/cli"
	"github.com/tfgate/tfgate/policy"
)

// evaluationRules find what the CLI refuses only when it evaluates the configuration.
var evaluationRules = []string{
	"invalid-reference", "undeclared-reference", "cycle", "unknown-function", "invalid-expression",
	"module-call", "invalid-provisioner", "destroy-reference",
}

// forCall keeps a call from being denied for what it never does.
func forCall(call cli.Call, result policy.Result) policy.Result {
	if !call.RunsCode() {
		return policy.Result{Findings: slices.DeleteFunc(result.Findings, func(f policy.Finding) bool {
			return f.Severity != policy.Deny || !mayRunForEncryption(f)
		})}
	}
	for i, f := range result.Findings {
		if f.Rule == "variable-value" && !call.UsesVariables() || call.OnlyShows() && slices.Contains(evaluationRules, f.Rule) {
			result.Findings[i].Severity = policy.Warn
		}
	}
	return result
}

// mayRunForEncryption is true for an external key provider or method, and for a check that was cut short
// before it could find one.
func mayRunForEncryption(f policy.Finding) bool {
	return f.Rule == "limit" || f.Rule == "external-program" && strings.HasPrefix(f.Message, "an external ")
}
