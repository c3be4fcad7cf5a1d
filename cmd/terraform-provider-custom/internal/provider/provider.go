// Package provider speaks the plugin protocol to the CLI, and turns its calls into requests to handlers.
package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
)

// What a configuration requires to get this provider.
const (
	Address = "tfgate.local/tfgate/custom"
	Version = "1.0.0"
)

// Serve answers the CLI that started this process, until that CLI is done.
func Serve(ctx context.Context) error {
	return providerserver.Serve(ctx, func() provider.Provider { return custom{} }, providerserver.ServeOpts{Address: Address, ProtocolVersion: 6})
}

type custom struct{}

func (custom) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "custom", Version
}

func (custom) Schema(context.Context, provider.SchemaRequest, *provider.SchemaResponse) {}

func (custom) Configure(context.Context, provider.ConfigureRequest, *provider.ConfigureResponse) {}

func (custom) Resources(context.Context) []func() resource.Resource { return nil }

func (custom) DataSources(context.Context) []func() datasource.DataSource { return nil }
