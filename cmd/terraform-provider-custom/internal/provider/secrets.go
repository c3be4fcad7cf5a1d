package provider

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tfgate/tfgate/cmd/terraform-provider-custom/internal/handler"
	"github.com/tfgate/tfgate/cmd/terraform-provider-custom/internal/value"
)

// minSecretBytes keeps a sensitive "admin" or 5432 from being found in an output by chance.
const minSecretBytes = 8

type secrets []string

// secretsOf returns the sensitive properties' values that the plan does not show anyway.
func secretsOf(objects ...object) secrets {
	var all, shown []string
	for _, o := range objects {
		all = append(all, value.Texts(o.sensitiveProperties)...)
		shown = append(shown, value.Texts(o.properties, o.id, o.kind)...)
	}
	public := strings.Join(shown, "\x00")
	return slices.DeleteFunc(all, func(secret string) bool { return len(secret) < minSecretBytes || strings.Contains(public, secret) })
}

func (s secrets) in(v tftypes.Value) bool {
	if len(s) == 0 {
		return false
	}
	text := strings.Join(value.Texts(v), "\x00")
	return slices.ContainsFunc(s, func(secret string) bool { return strings.Contains(text, secret) })
}

// keepOutputsClean fails a call that copied a sensitive property into an output. The output is kept as a
// sensitive one, since a delete may need it.
func keepOutputsClean(result *handler.Result, hidden secrets) {
	for _, name := range slices.Sorted(maps.Keys(result.Outputs)) {
		if !hidden.in(result.Outputs[name]) {
			continue
		}
		if result.SensitiveOutputs == nil {
			result.SensitiveOutputs = value.Map{}
		}
		if _, taken := result.SensitiveOutputs[name]; !taken {
			result.SensitiveOutputs[name] = result.Outputs[name]
		}
		delete(result.Outputs, name)
		if result.Err == nil {
			result.Err = fmt.Errorf("the handler's output %q holds the value of a sensitive property, which plans would show; report it in sensitive_outputs", name)
		}
	}
}
