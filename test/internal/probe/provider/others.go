package main

import (
	"context"
	"os"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	dataschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	ephemeralschema "github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/path"
)

// A file is a data source that reads a path, and shows the process's token and reattach variable.
type file struct{}

func (file) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = name + "_file"
}

func (file) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	computed := dataschema.StringAttribute{Computed: true}
	resp.Schema.Attributes = map[string]dataschema.Attribute{
		"path": dataschema.StringAttribute{Required: true}, "content": computed, "token": computed, "reattach": computed,
	}
}

func (file) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var at string
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("path"), &at)...)
	content, err := os.ReadFile(at)
	if err != nil {
		resp.Diagnostics.AddError("No such file", err.Error())
	}
	for key, value := range map[string]string{"content": string(content), "token": token().ValueString(), "reattach": os.Getenv("TF_REATTACH_PROVIDERS")} {
		resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root(key), value)...)
	}
}

// A lease is an ephemeral resource whose value depends on the process's token.
type lease struct{}

func (lease) Metadata(_ context.Context, _ ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = name + "_lease"
}

func (lease) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	resp.Schema.Attributes = map[string]ephemeralschema.Attribute{"value": ephemeralschema.StringAttribute{Computed: true}}
}

func (lease) Open(ctx context.Context, _ ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	resp.Diagnostics.Append(resp.Result.SetAttribute(ctx, path.Root("value"), "leased by "+token().ValueString())...)
}

type shout struct{}

func (shout) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "shout"
}

func (shout) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{Parameters: []function.Parameter{function.StringParameter{Name: "text"}}, Return: function.StringReturn{}}
}

func (shout) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var text string
	if resp.Error = req.Arguments.Get(ctx, &text); resp.Error == nil {
		resp.Error = resp.Result.Set(ctx, strings.ToUpper(text))
	}
}

// A report is an action, whose call is a stream. It sends its second message once the file "seen" exists.
type report struct{}

func (report) Metadata(_ context.Context, _ action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = name + "_report"
}

func (report) Schema(context.Context, action.SchemaRequest, *action.SchemaResponse) {}

func (report) Invoke(_ context.Context, _ action.InvokeRequest, resp *action.InvokeResponse) {
	resp.SendProgress(action.InvokeProgressEvent{Message: "first half for " + token().ValueString()})
	awaitFile("seen")
	resp.SendProgress(action.InvokeProgressEvent{Message: "second half"})
}
