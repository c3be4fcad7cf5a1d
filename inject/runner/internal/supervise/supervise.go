// Package supervise runs a container's own command, with the shims on its PATH, and keeps the container
// alive for as long as a call of the CLI needs it.
package supervise

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/tfgate/tfgate/inject/internal/handoff"
	"github.com/tfgate/tfgate/inject/runner/internal/environ"
	"github.com/tfgate/tfgate/inject/runner/internal/layout"
	"github.com/tfgate/tfgate/inject/runner/internal/proc"
	"github.com/tfgate/tfgate/inject/runner/internal/session"
	"github.com/tfgate/tfgate/inject/runner/internal/termlog"
)

// settleTime is how long the command has after an apply, before it is passed the signal to stop. A
// script's next line is often the one that uploads the state.
const settleTime = 10 * time.Second

// A Request is one container's command.
type Request struct {
	Pod     *layout.Pod
	Command []string
	Env     environ.Env
	Log     termlog.Log
}

// Run runs the command and returns its exit code.
func Run(req Request) (int, error) {
	signals := proc.Catch()
	path, err := proc.LookPath(req.Command[0], req.Env.Get("PATH"), "")
	if err != nil {
		return 0, err
	}
	if err := session.Assume(session.Supervisor); err != nil {
		return 0, err
	}
	reaper := proc.NewReaper()
	defer reaper.Close()
	calls, err := session.Listen(req.Pod.RunDir, req.Pod.Engines(req.Env.Get("PATH")))
	if err != nil {
		return 0, err
	}
	defer calls.Close()
	s := supervisor{calls: calls, terminal: proc.InForeground()}
	s.command, err = reaper.Start(proc.Spec{Path: path, Argv: req.Command, Env: req.Pod.WithShims(req.Env), Files: proc.Streams(), OwnGroup: !s.terminal})
	if err != nil {
		return 0, err
	}
	s.watch(signals)
	s.finishCalls()
	return s.conclude(req), nil
}

type supervisor struct {
	command  *proc.Process
	calls    *session.Server
	terminal bool
	stopping bool
}

// watch returns when the command has exited. A signal to stop goes to the calls first, and to the
// command only after they have ended: if the command died first, it would close the CLI's output or
// take the CLI with it, before the state was written.
func (s *supervisor) watch(signals <-chan os.Signal) {
	var held syscall.Signal
	for {
		var settled <-chan time.Time
		if status := s.calls.Status(); held != 0 && status.Active == 0 {
			if left := time.Until(status.LastChange.Add(settleTime)); left > 0 {
				settled = time.After(left)
			} else {
				s.command.Signal(held)
				held = 0
			}
		}
		select {
		case <-s.command.Done():
			return
		case <-settled:
		case <-s.calls.Changed():
		case caught := <-signals:
			switch sig := caught.(syscall.Signal); {
			case s.terminal && (sig == syscall.SIGINT || sig == syscall.SIGQUIT): // the terminal has told everyone
			case sig == syscall.SIGTERM || sig == syscall.SIGINT:
				held, s.stopping = sig, true
				s.calls.Stop(sig)
			default:
				s.command.Signal(sig)
			}
		}
	}
}

// finishCalls stops the calls that have outlived the command. The container's end would kill them.
func (s *supervisor) finishCalls() {
	s.calls.Stop(syscall.SIGTERM)
	for s.calls.Status().Active > 0 {
		<-s.calls.Changed()
	}
}

// conclude says what went wrong, and returns the container's exit code: the command's, unless it got round a mandatory hook.
func (s *supervisor) conclude(req Request) int {
	ownCode, status, hooks := s.command.Wait(), s.calls.Status(), req.Pod.CallHooks()
	code := ownCode
	const remedy = "call terraform or tofu by name on the container's PATH, or as `" + handoff.Runner + " run -- /path/to/tofu ...`"
	switch {
	case status.Calls == 0:
		note := "the command ended without one intercepted call of terraform or tofu, so no hook or policy check ran; " + remedy
		if i := slices.IndexFunc(hooks, req.Pod.IsMandatory); i >= 0 && code == 0 && !s.stopping {
			code, note = 1, fmt.Sprintf("mandatory hook %q did not run: %s", hooks[i].Name, note)
		}
		fmt.Fprintln(os.Stderr, "tfgate:", note)
		status.Failures = []string{note}
	case status.Steps == 0 && len(hooks) > 0:
		fmt.Fprintln(os.Stderr, "tfgate: no init, plan, apply or destroy was intercepted, so no hook ran; if the command ran one, "+remedy)
	}
	if ownCode != 0 {
		status.Failures = slices.Concat(status.Failures, []string{"the container's command " + s.command.Ending()})
	}
	if code != 0 {
		req.Log.Write(status.Failures)
	}
	return code
}
