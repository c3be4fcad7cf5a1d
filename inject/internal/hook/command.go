package hook

import (
	"context"
	"strings"

	"github.com/tfgate/tfgate/inject/internal/problem"
)

// A command runs a program with the arguments as written. It needs no shell.
type command []string

func newCommand(spec Spec) Action {
	if spec.Command == nil {
		return nil
	}
	return command(spec.Command)
}

func (c command) Validate(path string) (problems problem.List) {
	switch {
	case len(c) == 0:
		problems.Errorf(path, "is empty; give the program and its arguments, such as [/bin/notify, done]")
	case strings.TrimSpace(c[0]) == "":
		problems.Errorf(problem.Index(path, 0), "is empty; name the program to run")
	case len(c) == 1 && strings.ContainsAny(c[0], " \t\n"):
		problems.Warnf(path, "is one string with spaces, all of which is taken as the program's name; make each argument a list item, or use script")
	}
	for i, word := range c {
		if strings.ContainsRune(word, 0) {
			problems.Errorf(problem.Index(path, i), holdsNUL)
		}
	}
	return problems
}

func (c command) Run(ctx context.Context, run Run) error { return run.Exec(ctx, c) }

func (command) Close() error { return nil }
