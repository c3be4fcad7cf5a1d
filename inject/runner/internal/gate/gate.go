// Package gate applies the namespace's policy to what a call of the CLI is about to run.
package gate

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/tfgate/tfgate/inject/internal/cli"
	"github.com/tfgate/tfgate/inject/internal/lockfile"
	"github.com/tfgate/tfgate/inject/runner/internal/environ"
	"github.com/tfgate/tfgate/inject/runner/internal/planfile"
	"github.com/tfgate/tfgate/policy"
)

// A Gate is the policy of one pod.
type Gate struct {
	Policy *policy.Policy
	// Mounts are the injected volumes, which file functions may read.
	Mounts []string
	RunDir string
}

// A Subject is a call to be checked.
type Subject struct {
	Call   cli.Call
	Engine string
	// Dir is after -chdir, and DataDir is where init installs for it. Both are absolute.
	Dir, DataDir string
	Env          environ.Env
	// Piped holds the content of the -var-file arguments that were pipes, by their absolute paths.
	Piped map[string][]byte
	// Plan, if set, is checked in place of the files in Dir.
	Plan *planfile.Plan
}

// Check returns what the policy finds.
func (g Gate) Check(ctx context.Context, s Subject) (policy.Result, error) {
	module := policy.Module{
		FS: os.DirFS("/"), Dir: inFS(s.Dir), Engine: policy.Engine(s.Engine), Whole: true, Mounts: g.Mounts,
		Installed: inFS(s.DataDir),
		// A call that builds nothing is treated like a destroy, which it may well be leading up to.
		Destroy: s.Call.Destroy || !slices.Contains([]string{"plan", "apply", "test"}, s.Call.Subcommand),
	}
	if s.Plan != nil {
		if err := useSnapshot(&module, s); err != nil {
			return policy.Result{}, fmt.Errorf("the saved plan can't be checked: %w", err)
		}
	} else {
		useVariables(&module, s)
	}
	if !hasConfiguration(module) {
		return forCall(s.Call, g.checkLockFile(module)), nil
	}
	return forCall(s.Call, g.Policy.Check(ctx, module)), nil
}

func (s Subject) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Dir, path)
}

func inFS(path string) string { return cmp.Or(strings.TrimPrefix(filepath.Clean(path), "/"), ".") }

func useVariables(module *policy.Module, s Subject) {
	module.Env = s.Env.Under("TF_VAR_")
	module.MoreVars = !s.Call.UsesVariables() || s.Call.PlanFile != ""
	if len(s.Piped) > 0 {
		view := overlay{disk: module.FS, saved: fstest.MapFS{}}
		for file, content := range s.Piped {
			view.saved[inFS(file)] = &fstest.MapFile{Data: content, Mode: 0o444}
		}
		module.FS = view
	}
	for _, flag := range s.Call.Flags {
		if flag.Name != "var" && flag.Name != "var-file" {
			continue
		}
		// Reading a pipe or a terminal would leave the CLI an empty file.
		if info, err := os.Stat(s.resolve(flag.Value)); flag.Name == "var-file" && err == nil && !info.Mode().IsRegular() {
			module.MoreVars = true
			continue
		}
		module.Args = append(module.Args, "-"+flag.Name+"="+flag.Value)
	}
}

// hasConfiguration is true when in doubt, so that the policy says what is wrong with the folder.
func hasConfiguration(module policy.Module) bool {
	entries, err := fs.ReadDir(module.FS, module.Dir)
	return err != nil && !os.IsNotExist(err) || slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		name := strings.TrimSuffix(entry.Name(), ".json")
		return policy.IsSource(entry.Name()) && (strings.HasSuffix(name, ".tf") || strings.HasSuffix(name, ".tofu"))
	})
}

// checkLockFile is for a folder with no configuration. The CLI refuses to plan there by itself, but it
// can destroy what is in the state, with the providers that init has locked.
func (g Gate) checkLockFile(module policy.Module) (result policy.Result) {
	text, _ := fs.ReadFile(module.FS, filepath.Join(module.Dir, lockfile.Name)) // with none, no provider can start
	for _, match := range regexp.MustCompile(`(?m)^\s*provider\s+"([^"]+)"`).FindAllSubmatch(text, -1) {
		if address := string(match[1]); !g.Policy.AllowsProvider(address) {
			result.Findings = append(result.Findings, policy.Finding{
				Rule: "allowed-providers", Severity: policy.Deny, File: lockfile.Name,
				Message: fmt.Sprintf("provider %q is not allowed", address), Remedy: "ask the platform team for an exception",
			})
		}
	}
	return result
}
