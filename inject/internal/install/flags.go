package install

import (
	"slices"
	"strconv"
	"strings"
)

// flags are the options of init that bear on providers.
type flags struct {
	help, upgrade, readonly, pluginDir, json bool
	testDir                                  string
	// again are the options for running init once more.
	again []string
}

func parseFlags(args []string) (f flags) {
	valued := []string{"backend-config", "from-module", "lock-timeout", "lockfile", "plugin-dir", "test-directory", "var", "var-file", "json-into"}
	for len(args) > 0 {
		used := 1
		name, value, given := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
		if !strings.HasPrefix(args[0], "-") {
			name = ""
		} else if !given && len(args) > 1 && slices.Contains(valued, name) {
			value, used = args[1], 2
		}
		set, _ := strconv.ParseBool(value)
		switch set = set || !given; name {
		case "h", "help":
			f.help = true
		case "upgrade":
			f.upgrade = set
		case "json":
			f.json = set
		case "lockfile":
			f.readonly = value == "readonly"
		case "test-directory":
			f.testDir = value
		case "plugin-dir":
			f.pluginDir = true
		}
		if name != "from-module" { // the copy is made by then, and a second would be refused
			f.again = append(f.again, args[:used]...)
		}
		args = args[used:]
	}
	return f
}

// without returns env less the named variables.
func without(env []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}
