package hook

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/tfgate/tfgate/inject/internal/problem"
)

// A script is run by the image's sh, or by the shell that its #! line names.
type script struct{ name, text string }

func newScript(spec Spec) Action {
	if spec.Script == nil {
		return nil
	}
	return script{spec.Name, *spec.Script}
}

// shell returns the words of the #! line, and the name of the program that they start.
func (s script) shell() (argv []string, name string) {
	if rest, ok := strings.CutPrefix(s.text, "#!"); ok {
		line, _, _ := strings.Cut(rest, "\n")
		argv = strings.Fields(line)
	}
	if len(argv) > 1 && path.Base(argv[0]) == "env" {
		if argv = argv[1:]; len(argv) > 1 && argv[0] == "-S" {
			argv = argv[1:]
		}
	}
	if len(argv) == 0 {
		return []string{"sh"}, "sh"
	}
	return argv, path.Base(argv[0])
}

func (s script) Validate(path string) (problems problem.List) {
	_, shell := s.shell()
	switch {
	case strings.TrimSpace(s.text) == "":
		problems.Errorf(path, "is empty; give the shell commands to run")
	case len(s.text) > MaxBytes:
		problems.Errorf(path, "is over the limit of %d KiB; mount it as a file and call that", MaxBytes>>10)
	case strings.ContainsRune(s.text, 0):
		problems.Errorf(path, holdsNUL)
	case strings.Contains(s.text, "\r\n"):
		problems.Errorf(path, "has Windows line ends, which a shell takes as part of each command; end lines with \\n alone")
	case shell == "bash":
		if err := parseShell(s.text, syntax.LangBash); err != nil {
			problems.Errorf(path, "is not valid bash: %v; check it with bash -n", err)
		}
	case !slices.Contains([]string{"sh", "ash", "dash"}, shell):
		problems.Errorf(path, "its #! line names %s, but a script is run by sh or bash; use command to run another interpreter", problem.Quote(shell))
	default:
		err := parseShell(s.text, syntax.LangPOSIX)
		if err == nil {
			break
		}
		if parseShell(s.text, syntax.LangBash) == nil { // BusyBox's sh has some of bash's features
			problems.Warnf(path, "may not run under this image's sh: %v; start it with #!/usr/bin/env bash, or keep to POSIX", err)
		} else {
			problems.Errorf(path, "is not valid shell: %v; check it with sh -n", err)
		}
	}
	return problems
}

// A parser carries several KiB of buffers, and admission parses on every request.
var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

func parseShell(text string, language syntax.LangVariant) error {
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	syntax.Variant(language)(parser)
	_, err := parser.Parse(&shallowReader{text: text}, "")
	if err == nil {
		return nil
	}
	// The message can quote the script, line breaks and all.
	message := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, err.Error())
	if len(message) > maxMessage {
		message = strings.ToValidUTF8(message[:maxMessage], "") + "..."
	}
	return errors.New(message)
}

// A shallowReader stops the parser, which recurses without limit, once its stack is deep. The parser
// reads as it goes, so the depth at each read is that of the script's nesting.
type shallowReader struct {
	text string
	read int
}

const (
	maxParserFrames = 2000
	maxMessage      = 200
)

func (r *shallowReader) Read(p []byte) (int, error) {
	var frame [1]uintptr
	if r.read > 0 && r.read < len(r.text) && runtime.Callers(maxParserFrames, frame[:]) > 0 {
		return 0, errors.New("it is nested too deeply")
	}
	n, err := strings.NewReader(r.text[r.read:]).Read(p)
	r.read += n
	return n, err
}

func (s script) Run(ctx context.Context, run Run) error {
	shell, _ := s.shell()
	args := []string{"-c", s.text, s.name}
	err := run.Exec(ctx, slices.Concat(shell, args))
	if errors.Is(err, fs.ErrNotExist) && !strings.Contains(shell[0], "/") { // PATH may leave /bin out
		err = run.Exec(ctx, slices.Concat([]string{"/bin/" + shell[0]}, shell[1:], args))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("this image has no %s to run a script with; use a command or http hook", shell[0])
	}
	return err
}

func (script) Close() error { return nil }
