package call

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/tfgate/tfgate/inject/internal/cli"
	"github.com/tfgate/tfgate/inject/internal/install"
	"github.com/tfgate/tfgate/inject/runner/internal/engine"
	"github.com/tfgate/tfgate/inject/runner/internal/proc"
)

// A launch is one start of the real CLI.
type launch struct {
	args, env []string
	// stdout and stderr are nil for the real streams.
	stdout, stderr io.Writer
	// aside is set for the runner's own questions, which must leave stdin to the caller's.
	aside bool
}

// launch runs the real CLI to its end. Every start of the CLI goes through here.
func (c *call) launch(l launch) (*proc.Process, error) {
	c.restoreProviders(l)
	stdout, closeStdout, err := proc.Redirect(l.stdout, os.Stdout)
	if err != nil {
		return nil, err
	}
	defer closeStdout()
	stderr, closeStderr, err := proc.Redirect(l.stderr, os.Stderr)
	if err != nil {
		return nil, err
	}
	defer closeStderr()
	spec := proc.Spec{Path: c.path, Argv: append([]string{c.Program}, l.args...), Env: l.env, Files: [3]*os.File{os.Stdin, stdout, stderr}}
	if l.aside {
		spec.Files[0] = nil
	}
	process, err := c.stop.start(c.reaper, spec)
	if err != nil {
		return nil, err
	}
	c.supervisor.Started(process.Pid)
	process.Wait()
	c.stop.exited()
	return process, nil
}

// runCLI runs the CLI on the caller's streams. succeeded judges its exit code.
func (c *call) runCLI(args, env []string, succeeded func(int) bool) outcome {
	process, err := c.launch(launch{args: args, env: env})
	if err != nil {
		return c.fail(fmt.Errorf("%s was not started: %w", c.title(), err))
	}
	return c.judge(process.Wait(), process.Ending(), succeeded)
}

// judge notes a failure of the CLI for the termination message. The CLI has said why on stderr.
func (c *call) judge(code int, ending string, succeeded func(int) bool) outcome {
	if succeeded(code) {
		return outcome{code, true}
	}
	if c.stop.interrupted() {
		ending = "was interrupted, and " + ending
	}
	c.failures = append(c.failures, c.title()+" "+ending)
	return outcome{code: code}
}

// perform runs the call as it was made, through the policy and the cache.
func (c *call) perform() outcome {
	if err := c.admit(); err != nil {
		return c.fail(err)
	}
	if c.parsed.Step == cli.Init && c.Pod.Settings.Cache != nil {
		return c.initFromCache()
	}
	return c.runAsCalled()
}

// runAsCalled runs the CLI with the caller's own arguments, but for the pipes that have been read.
func (c *call) runAsCalled() outcome {
	if len(c.piped.copies) > 0 {
		return c.runCLI(c.parsed.Words(), c.rewrittenEnv(), c.parsed.Succeeded)
	}
	return c.runCLI(c.Args, c.cliEnv(), c.parsed.Succeeded)
}

func (c *call) cacheRequest() (install.Request, error) {
	request := install.Request{
		Settings: *c.Pod.Settings.Cache, Engine: c.engine(), Args: c.Args, InitArgs: c.parsed.Args, Dir: c.dir, Env: c.cliEnv(),
		StoreDir: c.Pod.StoreDir, ScratchDir: c.Pod.RunDir, Log: os.Stderr,
	}
	gate, err := c.gate()
	if gate != nil {
		request.Allow = gate.Policy.AllowsProvider
	}
	return request, err
}

// restoreProviders mends the folder's links into the store, once, since init may have run in another pod.
func (c *call) restoreProviders(l launch) {
	needsNone := c.parsed.Inert || c.parsed.Step == cli.Init || slices.Contains([]string{"", "version", "fmt"}, c.parsed.Subcommand)
	if c.restored || c.Pod.Settings.Cache == nil || needsNone || slices.Equal(l.args, []string{"version"}) {
		return
	}
	c.restored = true
	if request, err := c.cacheRequest(); err == nil { // a policy that can't be read is reported where it is applied
		install.Restore(c.stop.ctx, request)
	}
}

func (c *call) initFromCache() outcome {
	request, err := c.cacheRequest()
	if err != nil {
		return c.fail(err)
	}
	code, err := install.Init(c.stop.ctx, request, func(run install.Run) (int, error) {
		process, err := c.launch(launch{args: run.Args, env: run.Env, stdout: run.Stdout, stderr: run.Stderr})
		if err != nil {
			return 0, err
		}
		return process.Wait(), nil
	})
	if err != nil {
		return c.fail(fmt.Errorf("%s: %w", c.title(), err))
	}
	return c.judge(code, fmt.Sprintf("exited with code %d", code), c.parsed.Succeeded)
}

// engine returns the engine that really runs.
func (c *call) engine() string {
	if c.engineName == "" && c.path != "" {
		c.engineName = engine.Of(c.path, func() string {
			var text strings.Builder
			env := c.cliEnv().Without(cli.ArgsVariable).With("CHECKPOINT_DISABLE", "1")
			_, _ = c.launch(launch{args: []string{"version"}, env: env, stdout: &text, stderr: io.Discard, aside: true}) // the call itself will tell
			return text.String()
		})
	}
	return c.engineName
}
