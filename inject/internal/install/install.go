// Package install is the provider cache's client: it runs init so that providers come from the store.
// It is linked into the runner, so it stays small and does no work at start-up.
package install

import (
	"context"
	"io"
)

// A Request is one call of init.
type Request struct {
	Settings Settings
	// Engine is "terraform" or "tofu": what really runs.
	Engine string
	// Args are all arguments, without the program.
	Args []string
	// InitArgs are those after the subcommand, with TF_CLI_ARGS merged.
	InitArgs []string
	// Dir is the absolute working directory, after -chdir.
	Dir string
	Env []string
	// StoreDir is the store's mount, and ScratchDir a writable folder that the pod's executors share.
	StoreDir, ScratchDir string
	// Allow is the policy's provider allow-list, given HOST/NAMESPACE/TYPE. It may be nil.
	Allow func(address string) bool
	Log   io.Writer
}

// A Run is one start of the real CLI.
type Run struct {
	Args, Env []string
	// Stdout and Stderr are nil for the real streams.
	Stdout, Stderr io.Writer
}

// Init stands in for init. It starts the real CLI through run, and returns its exit code.
func Init(_ context.Context, req Request, run func(Run) (int, error)) (int, error) {
	return run(Run{Args: req.Args, Env: req.Env})
}
