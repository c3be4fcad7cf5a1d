package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/tfgate/tfgate/cmd/terraform-provider-custom/internal/handler"
	"github.com/tfgate/tfgate/cmd/terraform-provider-custom/internal/value"
)

// managed is the resource custom_resource. The framework starts each response from the prior state, so a
// method that returns early leaves it as it was.
type managed struct{ provider *custom }

func (m managed) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	o := objectOf(req.Plan.Raw)
	o.id, o.outputs, o.sensitiveOutputs = value.Null, value.Null, value.Null
	result := m.provider.call(ctx, handler.Create, handler.Resource, o, none)
	if result.ID != "" { // the CLI taints what comes with an error
		o.id = value.String(result.ID)
		o.takeOutputs(result)
		o.save(ctx, &resp.State)
	}
	if result.Err != nil && result.ID != "" {
		fail(&resp.Diagnostics, handler.Create, o, result.Err, "It had reported an id, so the object is in the state as tainted, and the next apply replaces it.")
	} else if result.Err != nil {
		fail(&resp.Diagnostics, handler.Create, o, result.Err, "No id was reported, so nothing is in the state.")
	}
}

func (m managed) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	o, mode := objectOf(req.State.Raw), handler.Resource
	if importing.in(ctx, req.Private) {
		mode = handler.Import
	}
	result := m.provider.call(ctx, handler.Read, mode, o, none)
	if file, missing := m.missingHandler(o); missing && result.Err != nil && result.Silent && mode == handler.Resource {
		// The configuration may name the handler's new place, but only ModifyPlan is shown that.
		unread.set(ctx, resp.Private, true)
		resp.Diagnostics.AddWarning("Object not read, because its handler is missing", fmt.Sprintf(
			"The state names %s, which is not there, so changes made outside are not shown. If the handler has moved, an apply records its new path.\n\n%v", file, result.Err))
		return
	}
	if result.Err == nil && result.Gone {
		resp.State.RemoveResource(ctx)
		return
	}
	if result.Err == nil {
		result.Err = o.takeDrift(result.Answer, mode)
	}
	if result.Err != nil {
		fail(&resp.Diagnostics, handler.Read, o, result.Err, "The state is unchanged.")
		return
	}
	if result.ID != "" { // an import may be given a name, and find the id
		o.id = value.String(result.ID)
	}
	o.takeOutputs(result)
	o.save(ctx, &resp.State)
	unread.set(ctx, resp.Private, false)
	importing.set(ctx, resp.Private, false)
}

// takeDrift puts what a read reported into the properties, where the plan compares it with the configuration.
func (o *object) takeDrift(answer handler.Answer, mode handler.Mode) error {
	now := *o
	now.properties = value.Observe(o.properties, answer.Live)
	if mode == handler.Import && o.properties.IsNull() {
		now.properties = answer.Live
	}
	now.properties = value.Patch(now.properties, answer.Properties)
	known, _ := value.Members(o.sensitiveProperties)
	merged := value.Map{}
	maps.Copy(merged, known)
	maps.Copy(merged, answer.SensitiveProperties)
	if !value.Same(known.Strings(), merged.Strings()) {
		now.sensitiveProperties = merged.Strings()
	}
	public := *o // what was in the properties before is not the handler's doing
	public.sensitiveProperties = now.sensitiveProperties
	if secretsOf(*o, public).in(now.properties) {
		return errors.New("the handler reported the value of a sensitive property among the properties, which plans would show; report it in sensitive_properties")
	}
	*o = now
	return nil
}

func (m managed) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	old, o := objectOf(req.State.Raw), objectOf(req.Plan.Raw)
	o.outputs, o.sensitiveOutputs = old.outputs, old.sensitiveOutputs
	if !old.sameProperties(o) {
		result := m.provider.call(ctx, handler.Update, handler.Resource, o, old)
		if result.Err != nil {
			old.takeOutputs(result) // a password that it has just changed, say
			old.save(ctx, &resp.State)
			fail(&resp.Diagnostics, handler.Update, o, result.Err, "The state keeps the old properties, so the next apply tries again.")
			return
		}
		o.takeOutputs(result)
	}
	o.save(ctx, &resp.State)
	unread.set(ctx, resp.Private, false)
	imported.set(ctx, resp.Private, false)
}

func (m managed) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	o := objectOf(req.State.Raw)
	result := m.provider.call(ctx, handler.Delete, handler.Resource, o, none)
	if result.Err == nil {
		return
	}
	next := "The object stays in the state."
	if _, missing := m.missingHandler(o); missing && result.Silent {
		next += " " + findHandler(o)
	}
	fail(&resp.Diagnostics, handler.Delete, o, result.Err, next)
}

func (m managed) missingHandler(o object) (file string, missing bool) {
	command, err := m.provider.command(o)
	if err != nil {
		return "", false
	}
	return command.Missing()
}

func findHandler(o object) string {
	return "Put the handler back, or say where it is now in the provider block, which comes before the state:\n\n" +
		providerBlock(o) + "\n\nTo forget the object without deleting it, use the command `state rm`."
}

func fail(diags *diag.Diagnostics, action handler.Action, o object, err error, next string) {
	diags.AddError(fmt.Sprintf("Could not %s %s", action, o.typeName()), fmt.Sprintf("%v\n\n%s", err, next))
}
