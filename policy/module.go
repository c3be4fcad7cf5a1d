package policy

import "github.com/tfgate/tfgate/policy/internal/source"

// Module is a root module, and what is known of the run it is meant for.
type Module = source.Input

// Engine is the CLI that will run a module. Empty means unknown: the module is checked as each would load it.
type Engine = source.Engine

// The engines.
const (
	Terraform = source.Terraform
	Tofu      = source.Tofu
)

// IsSource reports whether a file of this name is one that a check loads: configuration, values or the lock file.
func IsSource(name string) bool { return source.IsSource(name) }
