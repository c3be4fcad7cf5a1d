package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/tfgate/tfgate/cmd/terraform-provider-custom/internal/value"
)

// ModifyPlan decides what is replaced and what is unknown. It runs no handler.
//
// The planned properties are always the configuration's, even where the state differs only in type. The CLI
// marks what is sensitive by paths into the configuration's type, and would show it in any other.
func (m managed) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	old, o := objectOf(req.State.Raw), objectOf(req.Plan.Raw)
	creating, deleting := req.State.Raw.IsNull(), req.Plan.Raw.IsNull()
	if !deleting {
		m.checkHandler(o, resp)
	}
	if !creating && !deleting {
		planReplacement(old, o, imported.in(ctx, req.Private), resp)
		o.id, o.outputs, o.sensitiveOutputs = old.id, old.outputs, old.sensitiveOutputs
		if !old.sameProperties(o) {
			o.outputs, o.sensitiveOutputs = value.Unknown, value.Unknown
		}
		resp.Plan.Raw = o.as(req.Plan.Schema.Type().TerraformType(ctx))
	}
	if creating || !unread.in(ctx, req.Private) {
		return
	}
	// Read has let a missing handler pass. That stands only for a plan that records a new one and deletes nothing.
	if file, missing := m.missingHandler(old); missing {
		if _, still := m.missingHandler(o); still || deleting || len(resp.RequiresReplace) > 0 {
			resp.Diagnostics.AddError("The handler is missing", fmt.Sprintf("This object needs %s, which is not there. %s", file, findHandler(old)))
		}
	}
}

func (m managed) checkHandler(o object, resp *resource.ModifyPlanResponse) {
	command, err := m.provider.command(o)
	own, _ := commandOf(o.handler)
	switch {
	case errors.Is(err, errHandlerUnknown):
	case err != nil:
		resp.Diagnostics.AddAttributeError(path.Root("handler"), "No handler", err.Error())
	case own != nil && !slices.Equal(own, command):
		resp.Diagnostics.AddAttributeWarning(path.Root("handler"), "This handler is not used",
			fmt.Sprintf("The provider block names %s for this type, and that comes first. Remove one of the two.", command))
	}
}

// A replacePath is an entry of replace_on_change.
type replacePath struct {
	text, attribute string
	within          value.Path
	// known is false for an entry that only the apply will tell.
	known bool
}

func (o object) replacePaths() ([]replacePath, error) {
	if !o.replaceOnChange.IsKnown() {
		return []replacePath{{}}, nil
	}
	entries, _ := value.Items(o.replaceOnChange)
	paths := make([]replacePath, len(entries))
	for i, entry := range entries {
		if !entry.IsKnown() {
			continue
		}
		text, _ := value.Text(entry)
		steps, err := value.ParsePath(text)
		if err != nil {
			return nil, fmt.Errorf("replace_on_change[%d]: %w", i, err)
		}
		if steps[0].Name != "properties" && steps[0].Name != "sensitive_properties" {
			return nil, fmt.Errorf("replace_on_change[%d]: a path starts with properties or sensitive_properties; did you mean %q?", i, "properties."+text)
		}
		if steps[0].Name == "sensitive_properties" && len(steps) > 2 {
			return nil, fmt.Errorf("replace_on_change[%d]: %q leads into a sensitive property, which is a string; end the path at its name", i, text)
		}
		paths[i] = replacePath{text: text, attribute: steps[0].Name, within: steps[1:], known: true}
	}
	return paths, nil
}

func planReplacement(old, o object, imported bool, resp *resource.ModifyPlanResponse) {
	if !value.Same(old.kind, o.kind) {
		resp.RequiresReplace.Append(path.Root("type"))
	}
	if old.sameProperties(o) {
		return
	}
	list := path.Root("replace_on_change")
	paths, _ := o.replacePaths() // validate has reported any fault
	for _, p := range paths {
		if !p.known {
			resp.Diagnostics.AddAttributeError(list, "replace_on_change is not known",
				"The plan can't tell an update from a replacement. Write the list without values that are known only after apply.")
			return
		}
		before, after := *old.attributes()[p.attribute], *o.attributes()[p.attribute]
		switch {
		case !p.within.Finds(before) && !p.within.Finds(after):
			resp.Diagnostics.AddAttributeWarning(list, "A path leads to nothing",
				fmt.Sprintf("%s is set neither before nor after this change, so it replaces nothing. Check its spelling.", p.text))
		case !p.within.Changed(before, after):
		case imported && !p.within.Finds(before):
			resp.Diagnostics.AddAttributeWarning(list, "An imported object is updated, not replaced",
				fmt.Sprintf("The handler reported no %s at import, so nothing says that it has changed. To replace the object, use -replace.", p.text))
		default:
			// The CLIs print no "forces replacement" inside a dynamic value, and fold warnings that share a summary.
			resp.RequiresReplace.Append(path.Root(p.attribute))
			resp.Diagnostics.AddAttributeWarning(list, p.text+" forces replacement", "It is listed in replace_on_change, and differs or is not known until apply.")
		}
	}
}
