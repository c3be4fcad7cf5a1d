package call

import (
	"errors"
	"fmt"
	"os"

	"github.com/tfgate/tfgate/inject/runner/internal/proc"
)

// An outcome is how a step, or the whole call, has gone so far.
type outcome struct {
	code int
	ok   bool
}

var success = outcome{ok: true}

// fail reports a failure that is the runner's to tell.
func (c *call) fail(err error) outcome {
	fmt.Fprintln(os.Stderr, "tfgate:", err)
	c.failures = append(c.failures, err.Error())
	if stopped, ok := errors.AsType[interruption](err); ok {
		return outcome{code: 128 + int(stopped.signal)}
	}
	return outcome{code: proc.StartFailureCode(err)}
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
