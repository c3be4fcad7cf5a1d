package call

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// confirm asks for approval as the CLI would have. The prompt ends as the CLI's does, since programs
// that answer it wait for those words.
func confirm(ctx context.Context, in io.Reader, out io.Writer, destroy bool) error {
	question := "Apply the plan above?"
	if destroy {
		question = "Destroy everything in the plan above? This can't be undone."
	}
	fmt.Fprintf(out, "\n%s\n  Type yes to go ahead.\n\n  Enter a value: ", question)
	answers := make(chan string, 1)
	go func() { answers <- readLine(in) }() // if interrupted, it ends with the process
	defer fmt.Fprintln(out)
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case answer := <-answers:
		if answer != "yes" {
			return errors.New("the plan was not approved; answer yes, or pass -auto-approve")
		}
		return nil
	}
}

// readLine reads a byte at a time, so that the rest of the input is left for whatever comes next. Like
// the CLI, it takes a line with no end for no answer.
func readLine(in io.Reader) string {
	var line []byte
	for next := make([]byte, 1); len(line) < 1024; line = append(line, next[0]) {
		if _, err := io.ReadFull(in, next); err != nil {
			break
		}
		if next[0] == '\n' {
			return strings.TrimRight(string(line), " \t\r")
		}
	}
	return ""
}
