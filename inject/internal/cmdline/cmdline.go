// Package cmdline finds the calls of Terraform and OpenTofu in a container's command line, through
// shells and wrappers such as env. It runs nothing, and says so where it can't be sure.
package cmdline

import (
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tfgate/tfgate/inject/internal/cli"
	"github.com/tfgate/tfgate/inject/internal/handoff"
	"github.com/tfgate/tfgate/inject/internal/problem"
)

// A Call is one call of the CLI.
type Call struct {
	cli.Call
	Program string // terraform, tofu or terragrunt
	// WorkDir is the absolute folder of the root module, or "" if that can't be told.
	WorkDir string
	// Vague is set when what the call does depends on a value known only at run time.
	Vague bool
	// Exact is set when every argument is known.
	Exact bool
}

// A Reading is what a command line shows.
type Reading struct {
	Calls []Call
	// Opaque is set when it runs a program that may make further calls.
	Opaque bool
	// Bypass, if set, says why a call may get round a stand-in on PATH, and how to mend that.
	Bypass string
	// SetsVariables is set when the command line itself assigns TF_VAR_ values.
	SetsVariables bool
	// Env holds the container's variables whose values are known, and Hidden names the others.
	Env    map[string]string
	Hidden []string
}

// Read examines command, followed by the container's args, as the kubelet would expand them.
func Read(command []string, c *corev1.Container) Reading {
	r := reader{budget: maxExpansion, envFrom: len(c.EnvFrom) > 0}
	if path.IsAbs(c.WorkingDir) {
		r.dir = c.WorkingDir
	}
	r.loadEnv(c.Env)
	argv := slices.Concat(command, c.Args)
	for i := range argv {
		argv[i] = r.expandReferences(argv[i])
	}
	r.command(argv, nil, true)
	for name, value := range r.env {
		if isUnknown(value) {
			r.Hidden = append(r.Hidden, name)
			delete(r.env, name)
		}
	}
	slices.Sort(r.Hidden)
	r.Env = r.env
	return r.Reading
}

type reader struct {
	Reading
	env      map[string]string // the container's
	assigned map[string]string // what the shell line has set so far
	envFrom  bool
	dir      string
	depth    int
	budget   int
}

const (
	maxDepth      = 16
	callByName    = "call it by name, or put `" + handoff.Runner + " " + handoff.Run + " --` before it"
	keepPathFirst = "set PATH in the container's env instead, or only append to it"
)

var (
	shells = []string{"sh", "bash", "ash", "dash", "ksh", "zsh"}
	// wrappers run the command that follows their own options.
	wrappers = []string{"env", "exec", "command", "time", "timeout", "nice", "ionice", "nohup", "setsid", "stdbuf", "flock",
		"tini", "tini-static", "dumb-init", "catatonit", "gosu", "su-exec", "sudo", "doas", "busybox"}
	// inert programs never run the CLI.
	inert = strings.Fields(`: [ apk apt-get base64 basename break cat cd chgrp chmod chown cmp continue cp curl cut date diff
		dirname echo exit false git grep gunzip gzip head hostname id jq kill ln ls md5sum mkdir mktemp mv popd printenv printf
		pushd pwd read readlink return rm rmdir sed set sha256sum shift sleep sort stat sync tail tar tee test touch tr true
		type umask uniq unset unzip wait wc wget which whoami yq`)
)

func isCLI(name string) bool { return name == "terraform" || name == "tofu" || name == "terragrunt" }

// command reads one simple command. local holds the variables set for it alone. direct is set when
// the runner starts it, and so intercepts it under any path.
func (r *reader) command(argv []string, local map[string]string, direct bool) {
	if len(argv) == 0 {
		return
	}
	if r.depth++; r.depth > maxDepth {
		r.Opaque = true
	} else {
		r.dispatch(argv, local, direct)
	}
	r.depth--
}

func (r *reader) dispatch(argv []string, local map[string]string, direct bool) {
	switch name := path.Base(argv[0]); {
	case argv[0] == handoff.Runner:
		if inner := Unwrap(argv); len(inner) < len(argv) {
			r.command(inner, local, true)
		}
	case isCLI(name):
		if name != "terragrunt" && name != argv[0] && !direct {
			r.bypass("it calls the CLI by the path " + problem.Quote(show(argv[0])) + "; " + callByName)
		}
		r.call(name, argv[1:], local)
	case slices.Contains(shells, name):
		// What a child shell changes ends with it.
		assigned, dir := r.assigned, r.dir
		r.budget -= len(assigned)
		r.assigned = nil
		if r.budget >= 0 {
			r.assigned = maps.Clone(assigned)
		}
		for variable, value := range local {
			r.assign(variable, value)
		}
		r.shell(argv[1:])
		r.assigned, r.dir = assigned, dir
	case slices.Contains(wrappers, name):
		r.wrapper(name, argv[1:], local)
	case name == "eval":
		r.script(strings.Join(argv[1:], " "), nil)
	case slices.Contains(inert, name):
	case slices.Contains(argv, handoff.Runner): // another webhook has put its own wrapper in front of the runner
		r.command(argv[slices.Index(argv, handoff.Runner):], local, true)
	default:
		r.Opaque = true
	}
}

// Unwrap returns a command without the runner in front of it.
func Unwrap(command []string) []string {
	if len(command) > 1 && command[0] == handoff.Runner && command[1] == handoff.Run {
		if end := slices.Index(command, "--"); end > 0 {
			return command[end+1:]
		}
	}
	return command
}

func (r *reader) wrapper(name string, args []string, local map[string]string) {
	if name == "command" && len(args) > 0 && (args[0] == "-v" || args[0] == "-V") {
		return
	}
	if local == nil {
		local = map[string]string{}
	}
	resets := name == "sudo" || name == "doas"
	for i, arg := range args {
		if variable, value, ok := strings.Cut(arg, "="); ok && name == "env" && !strings.HasPrefix(arg, "-") {
			r.noteAssignment(variable, value)
			local[variable] = value
			continue
		}
		base := path.Base(arg)
		if isCLI(base) || arg == handoff.Runner || slices.Contains(shells, base) || slices.Contains(wrappers, base) {
			if resets && arg != handoff.Runner {
				r.bypass("`" + name + "` may reset PATH; run the CLI without it")
			}
			r.command(args[i:], local, false)
			return
		}
		if slices.Contains(inert, base) {
			return
		}
		switch name {
		case "env":
			resets = resets || arg == "-" || arg == "-i" || arg == "--ignore-environment" || strings.HasSuffix(arg, "PATH")
			if strings.HasPrefix(arg, "-C") || strings.HasPrefix(arg, "--chdir") {
				r.dir = ""
			}
		case "command":
			resets = resets || arg == "-p"
		}
	}
	r.Opaque = r.Opaque || len(args) > 0
}

func (r *reader) bypass(why string) {
	if r.Bypass == "" {
		r.Bypass = why
	}
}

func (r *reader) call(program string, args []string, local map[string]string) {
	if program == "terragrunt" { // it runs init and more by itself, in a folder of its own
		r.Opaque = true
		start := slices.IndexFunc(args, func(a string) bool { return a == "init" || a == "plan" || a == "apply" || a == "destroy" })
		if start < 0 {
			r.Calls = append(r.Calls, Call{Program: program, Vague: slices.ContainsFunc(args, isUnknown)})
			return
		}
		args = slices.DeleteFunc(slices.Clone(args[start:]), func(a string) bool {
			return a != args[start] && !isUnknown(a) && !strings.Contains(a, "-destroy") && !strings.HasSuffix(a, "plan")
		})
	}
	call := Call{Program: program, Call: cli.Parse(args, func(name string) string {
		if value, ok := local[name]; ok {
			return value
		}
		value, _ := r.lookup(name)
		return value
	})}
	call.Exact = !slices.ContainsFunc(call.Args, isUnknown)
	call.Vague = isUnknown(call.Subcommand) || call.Subcommand == "" && slices.ContainsFunc(args, isUnknown) ||
		(call.Subcommand == "plan" || call.Subcommand == "apply") && mayHideFlag(call)
	if program != "terragrunt" {
		call.WorkDir = resolve(r.dir, call.Dir)
	}
	r.Calls = append(r.Calls, call)
}

// mayHideFlag reports whether an unknown argument could turn out to be -destroy.
func mayHideFlag(call Call) bool {
	takesValue := []string{"-var", "-var-file", "-target", "-replace", "-exclude", "-out", "-state", "-parallelism", "-lock-timeout"}
	for i, arg := range call.Args {
		flag, _, _ := strings.Cut(arg, "=")
		isValue := i > 0 && slices.Contains(takesValue, call.Args[i-1])
		isPlanFile := i == len(call.Args)-1 && arg == call.PlanFile // judged by where the plan comes from
		if !isValue && !isPlanFile && (isUnknown(flag) || isUnknown(arg) && strings.HasSuffix(flag, "-destroy")) {
			return true
		}
	}
	return false
}

func resolve(dir, to string) string {
	switch {
	case isUnknown(to):
		return ""
	case path.IsAbs(to):
		return path.Clean(to)
	case dir == "":
		return ""
	}
	return path.Join(dir, to)
}
