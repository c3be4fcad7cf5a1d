package handler

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

const (
	maxAnswerBytes = 4 << 20
	maxLogBytes    = 64 << 10
	// linger is how long a handler's children have to finish writing after it has exited, as a tee must.
	linger = time.Second
)

var errTooLong = fmt.Errorf("wrote more than %d MiB to stdout; keep large data elsewhere, and report where it is", maxAnswerBytes>>20)

// output is what a process wrote: the start of stdout, and the end of stderr.
type output struct {
	stdout head
	stderr tail
}

// execute runs a command until it exits or ctx ends, and leaves nothing of its process group behind. One
// that was told to stop has failed whatever its exit status, since it may have done half its work.
func (r *Runner) execute(ctx context.Context, command Command, stdin []byte) (*output, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	out := &output{stdout: head{full: func() { stop(errTooLong) }}}
	if ctx.Err() != nil {
		return out, context.Cause(ctx)
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = environment()
	// In a session of its own, a prompt for a password fails at once, and Ctrl-C comes only through the CLI.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	streams, err := start(cmd, out)
	if err != nil {
		return out, command.cannotStart(err)
	}
	group := cmd.Process.Pid
	r.Watchdog.guard(group)
	defer r.Watchdog.release(group)
	go func() {
		_, _ = streams.stdin.Write(stdin) // a handler need not read it
		streams.stdin.Close()
	}()

	exited := make(chan struct{})
	go func() {
		err = cmd.Wait()
		close(exited)
	}()
	var stopped error
	patience := linger
	select {
	case <-exited:
	case <-ctx.Done():
		stopped = context.Cause(ctx)
		_ = syscall.Kill(-group, syscall.SIGTERM)
		deadline := time.Now().Add(r.Grace)
		await(exited, r.Grace)
		patience = time.Until(deadline) // a shell goes at once, while its child may yet report an id
	}
	await(streams.ended, patience)
	_ = syscall.Kill(-group, syscall.SIGKILL)
	<-exited
	await(streams.ended, linger) // in vain if a child has left the group
	streams.close()
	<-streams.ended

	switch {
	case stopped != nil:
		return out, stopped
	case out.stdout.cut:
		return out, errTooLong
	case err != nil:
		return out, fmt.Errorf("failed (%w)", err)
	}
	return out, nil
}

func await(done <-chan struct{}, atMost time.Duration) {
	select {
	case <-done:
	case <-time.After(atMost):
	}
}

// streams are our ends of a process's pipes. os/exec's own would tie its exit to the end of its output.
type streams struct {
	stdin, stdout, stderr *os.File
	ended                 chan struct{}
}

func start(cmd *exec.Cmd, out *output) (*streams, error) {
	s, theirs := &streams{ended: make(chan struct{})}, &streams{}
	defer theirs.close()
	var failed [3]error
	theirs.stdin, s.stdin, failed[0] = os.Pipe()
	s.stdout, theirs.stdout, failed[1] = os.Pipe()
	s.stderr, theirs.stderr, failed[2] = os.Pipe()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs.stdin, theirs.stdout, theirs.stderr
	err := errors.Join(failed[:]...)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		s.close()
		return nil, err
	}
	var copies sync.WaitGroup
	copies.Go(func() { _, _ = io.Copy(&out.stdout, s.stdout) })
	copies.Go(func() { _, _ = io.Copy(&out.stderr, s.stderr) })
	go func() {
		copies.Wait()
		close(s.ended)
	}()
	return s, nil
}

func (s *streams) close() {
	s.stdin.Close()
	s.stdout.Close()
	s.stderr.Close()
}

type head struct {
	kept []byte
	cut  bool
	full func()
}

func (h *head) Write(p []byte) (int, error) {
	room := maxAnswerBytes - len(h.kept)
	h.kept = append(h.kept, p[:min(room, len(p))]...)
	if len(p) > room {
		h.cut = true
		h.full()
	}
	return len(p), nil
}

type tail struct {
	kept []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	if over := len(t.kept) - maxLogBytes; over > 0 {
		t.kept, t.cut = t.kept[:copy(t.kept, t.kept[over:])], true
	}
	return len(p), nil
}
