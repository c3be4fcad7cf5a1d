package call

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/tfgate/tfgate/inject/internal/cli"
	"github.com/tfgate/tfgate/inject/runner/internal/engine"
	"github.com/tfgate/tfgate/inject/runner/internal/inuse"
	"github.com/tfgate/tfgate/inject/runner/internal/proc"
)

// pullPatience bounds the wait for a remote state. A whole schema costs less than waiting longer.
const pullPatience = 3 * time.Second

// typesInUse returns a test for the types that the command can need, or nil if any may be.
func (r *sharedRun) typesInUse(ctx context.Context) func(string) bool {
	c := r.command
	// An import may bring in types that nobody named. The flags bring in files that were not read.
	if slices.Contains([]string{"providers", "console", "query", "import"}, c.Subcommand) || c.Bool("query") || c.Value("module") != "" || c.Value("config") != "" {
		return nil
	}
	words, err := r.words()
	if err == nil && c.Subcommand != "validate" && c.SavedFile() == "" {
		err = r.addState(ctx, words)
	}
	if err != nil {
		return nil
	}
	return func(name string) bool { return words[name] }
}

func (r *sharedRun) addState(ctx context.Context, words inuse.Set) error {
	addFile := func(path string) error {
		if err := words.AddSaved(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	// -state counts only with the local backend, so the backend's own is read as well. For show it is a switch.
	if file := r.command.Value("state"); file != "" {
		if err := addFile(within(r.dir, file)); err != nil {
			return err
		}
	}
	if file, local := inuse.LocalState(r.dir, r.DataDir, r.env.Get("TF_WORKSPACE")); local && addFile(file) == nil {
		return nil
	}
	return r.pullState(ctx, words) // which also decrypts
}

// pullState has a second CLI read the state from its backend. Run any sooner, it could read a state that
// someone else is still to change, or take the lock from the first CLI in order to create one.
func (r *sharedRun) pullState(ctx context.Context, words inuse.Set) error {
	withVariables := r.engine() == engine.Tofu // whose backends and keys can use them
	argv := append([]string{r.Program}, r.command.PullArgs(withVariables)...)
	output, input, err := os.Pipe()
	if err != nil {
		return err
	}
	defer output.Close()
	env := r.unattached(r.env).Without(cli.ArgsVariable, "TF_LOG", "TF_LOG_CORE", "TF_LOG_PATH").With("CHECKPOINT_DISABLE", "1").With("TF_INPUT", "0")
	process, err := r.reaper.Start(proc.Spec{Path: r.path, Argv: argv, Env: env, Files: [3]*os.File{nil, input}, OwnGroup: true})
	input.Close()
	if err != nil {
		return err
	}
	r.supervisor.Started(process.Pid)
	defer proc.EndGroups([]int{process.Pid}, 0)
	ctx, cancel := context.WithTimeout(ctx, pullPatience)
	defer cancel()
	context.AfterFunc(ctx, func() {
		process.Signal(syscall.SIGKILL)
		output.Close()
	})
	if err = words.AddState(output); err != nil {
		cancel()
	}
	if process.Wait() != 0 {
		return errors.New("state pull " + process.Ending())
	}
	return err
}
