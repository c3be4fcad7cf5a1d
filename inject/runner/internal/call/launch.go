package call

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/tfgate/tfgate/inject/internal/cli"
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
	shared := c.share(&spec, l.aside)
	process, err := c.stop.start(c.reaper, spec)
	if err != nil {
		shared.Close(false)
		return nil, err
	}
	c.supervisor.Started(process.Pid)
	shared.Serve(process.Pid)
	code := process.Wait()
	c.stop.exited()
	shared.Close(code != 0)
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
