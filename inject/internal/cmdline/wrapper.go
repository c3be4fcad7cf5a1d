package cmdline

import (
	"path"
	"slices"
	"strings"

	"github.com/tfgate/tfgate/inject/internal/handoff"
)

// wrappers run the command that follows their own options and operands.
var wrappers = []string{
	"env", "exec", "command", "time", "timeout", "nice", "ionice", "nohup", "setsid", "stdbuf", "flock",
	"tini", "tini-static", "dumb-init", "catatonit", "gosu", "su-exec", "sudo", "doas", "su", "runuser", "busybox",
}

func (r *reader) wrapper(name string, args []string, local map[string]string) {
	if len(args) == 0 || name == "command" && (args[0] == "-v" || args[0] == "-V") {
		return
	}
	if local == nil {
		local = map[string]string{}
	}
	resets := slices.Contains([]string{"sudo", "doas", "su", "runuser"}, name)
	for i, arg := range args {
		variable, value, assigns := strings.Cut(arg, "=")
		switch {
		case name == "env" && assigns && !strings.HasPrefix(arg, "-"):
			r.noteAssignment(variable, value)
			local[variable] = value
		case slices.Contains(inert, arg):
			return
		case startsCommand(args[i:]) || arg == "-c" && (name == "su" || name == "runuser" || name == "flock"):
			if resets && arg != handoff.Runner {
				r.bypass("`" + name + "` may reset PATH; run the CLI without it")
			}
			if arg == "-c" {
				r.command(append([]string{"sh"}, args[i:]...), local, false)
			} else {
				r.command(args[i:], local, false)
			}
			return
		case name == "env":
			resets = resets || arg == "-" || arg == "-i" || arg == "--ignore-environment" || strings.HasSuffix(arg, "PATH")
			if strings.HasPrefix(arg, "-C") || strings.HasPrefix(arg, "--chdir") {
				r.dir = r.lostDir()
			}
		case name == "command":
			resets = resets || arg == "-p"
		}
	}
	r.Opaque, r.Script = true, r.Script || slices.ContainsFunc(args, isScript)
	if resets && slices.ContainsFunc(args, isScript) {
		r.bypass("`" + name + "` may reset PATH; run the script without it")
	}
}

// startsCommand tells a program that is read here from an operand of the same name, such as the user or folder "terraform".
func startsCommand(args []string) bool {
	name, next := path.Base(args[0]), ""
	if len(args) > 1 {
		next = path.Base(args[1])
	}
	known := func(name string) bool {
		return isCLI(name) || slices.Contains(shells, name) || slices.Contains(wrappers, name)
	}
	if isCLI(name) {
		return !known(next) && !isScript(next)
	}
	return args[0] == handoff.Runner || known(name)
}

// other reads a program that is not known here.
func (r *reader) other(argv []string, local map[string]string) {
	// Another webhook may have put a wrapper of its own in front of the runner.
	if i := slices.Index(argv, handoff.Runner); i >= 0 {
		r.command(argv[i:], local, true)
		return
	}
	r.Opaque, r.Script = true, r.Script || isScript(argv[0]) || len(argv) > 1 && isScript(argv[1])
	for i := 1; i+1 < len(argv); i++ {
		switch {
		case !isCLI(path.Base(argv[i])):
		case argv[i-1] == "--": // as in `aws-vault exec prod -- tofu apply`
			r.command(argv[i:], local, false)
			return
		case path.IsAbs(argv[i]) && isStep(argv[i+1]):
			r.bypassByPath(argv[i])
		}
	}
}

func isScript(word string) bool {
	return word == "make" || strings.HasPrefix(word, "./") || slices.Contains([]string{".sh", ".bash", ".py"}, path.Ext(word))
}
