package hook

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tfgate/tfgate/inject/internal/problem"
)

// An Action is what a hook does. Each kind of hook is one implementation.
type Action interface {
	// Validate checks the action as written, at admission. path is that of its own field.
	Validate(path string) problem.List
	// Run makes one attempt, and gives up when ctx ends.
	Run(ctx context.Context, run Run) error
	// Close releases what the attempts left open.
	Close() error
}

// kinds lists every kind of hook. A factory returns nil for a spec that doesn't set its field.
var kinds = []struct {
	field   string
	factory func(Spec) Action
}{
	{"command", newCommand},
	{"script", newScript},
	{"http", newHTTP},
}

// New returns the action of a valid spec.
func New(spec Spec) (Action, error) {
	for _, kind := range kinds {
		if action := kind.factory(spec); action != nil {
			return action, nil
		}
	}
	return nil, fmt.Errorf("it has no action; give it one of %s", kindFields())
}

func kindFields() string {
	var fields []string
	for _, kind := range kinds {
		fields = append(fields, kind.field)
	}
	return strings.Join(fields, ", ")
}

// A Run is what an action is given for one attempt.
type Run struct {
	Facts Facts
	// Env is the hook's whole environment.
	Env []string
	// PlanJSON is the file that holds the plan, for a post-plan hook after a successful plan.
	PlanJSON string
	// Output is shown as it is written.
	Output io.Writer
	// Exec runs a program to its end with Env and Output, in the hook's folder. It looks argv[0] up on
	// the PATH of Env, and returns an error that wraps fs.ErrNotExist if there is no such program.
	Exec func(ctx context.Context, argv []string) error
}

// Getenv returns one of the hook's variables.
func (r Run) Getenv(name string) string {
	for _, entry := range slices.Backward(r.Env) {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value
		}
	}
	return ""
}

// Facts describe the run to a hook. They hold nothing secret.
type Facts struct {
	Hook    string `json:"hook"`
	Point   Point  `json:"point"`
	Phase   string `json:"phase"`
	Attempt int    `json:"attempt"`
	Pod     string `json:"pod,omitempty"`
	Engine  string `json:"engine,omitempty"`
	Dir     string `json:"dir,omitempty"`
	Destroy bool   `json:"destroy"`
	// The rest is for post hooks.
	Outcome     string `json:"outcome,omitempty"`
	ExitCode    *int   `json:"exitCode,omitempty"`
	Interrupted bool   `json:"interrupted,omitempty"`
}
