package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/tfgate/tfgate/cmd/terraform-provider-custom/internal/handler"
	"github.com/tfgate/tfgate/cmd/terraform-provider-custom/internal/value"
)

var errHandlerUnknown = errors.New("the handler is not known until apply; write the provider's handlers without values of resources that are yet to change")

// command picks an object's handler. The provider block's comes first, because the CLI shows a provider no
// resource block when it reads, deletes or imports.
func (p *custom) command(o object) (handler.Command, error) {
	kind, _ := value.Text(o.kind)
	chosen := attribute(p.handlers, kind)
	if chosen.IsNull() {
		chosen = o.handler
	}
	switch {
	case !p.handlers.IsKnown() || !o.kind.IsKnown() || !chosen.IsFullyKnown():
		return nil, errHandlerUnknown
	case chosen.IsNull():
		return nil, fmt.Errorf("type %q has no handler; set handler, or name one in the provider block:\n\n%s", kind, providerBlock(o))
	}
	return commandOf(chosen)
}

func providerBlock(o object) string {
	kind, _ := value.Text(o.kind)
	return fmt.Sprintf("  provider \"custom\" {\n    handlers = { %q = \"./path/to/handler\" }\n  }", kind)
}

// call runs the handler of o. old is the state that an update starts from.
func (p *custom) call(ctx context.Context, action handler.Action, mode handler.Mode, o, old object) handler.Result {
	command, err := p.command(o)
	if err != nil {
		return handler.Result{Err: err}
	}
	timeout, err := o.timeout(action)
	if err != nil {
		return handler.Result{Err: err}
	}
	if p.stopping.Err() != nil {
		return handler.Result{Err: errors.New("the provider was told to stop, so the handler was not started")}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.stopping, cancel)()

	kind, _ := value.Text(o.kind)
	result := p.runner.Run(ctx, command, handler.Request{
		Action: action, Mode: mode, Type: kind, ID: o.id,
		Properties: o.properties, SensitiveProperties: o.sensitiveProperties,
		OldProperties: old.properties, OldSensitiveProperties: old.sensitiveProperties,
		Outputs: o.outputs, SensitiveOutputs: o.sensitiveOutputs,
	}, timeout)
	for line := range strings.Lines(result.Log) {
		tflog.Info(ctx, fmt.Sprintf("%s %s: %s", kind, action, strings.TrimSuffix(line, "\n")))
	}
	if action != handler.Delete {
		keepOutputsClean(&result, secretsOf(o, old))
	}
	return result
}

// none is the old state of any call but an update.
var none = plainObject(value.Null)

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
