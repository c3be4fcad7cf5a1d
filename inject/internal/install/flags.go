package install

import (
	"slices"
	"strings"

	"github.com/tfgate/tfgate/inject/internal/cli"
)

// flags are the options of init that bear on providers.
type flags struct {
	help, upgrade, readonly, pluginDir, json bool
	testDir                                  string
	// again are the options for running init once more.
	again []string
}

// parseFlags reads the arguments after init, which have TF_CLI_ARGS merged in already.
func parseFlags(args []string) flags {
	call := cli.Parse(append([]string{"init"}, args...), func(string) string { return "" })
	f := flags{
		help: call.Inert, upgrade: call.Bool("upgrade"), json: call.Bool("json"),
		readonly: call.Value("lockfile") == "readonly", testDir: call.Value("test-directory"),
	}
	for _, flag := range call.Flags {
		f.pluginDir = f.pluginDir || flag.Name == "plugin-dir"
		if flag.Name != "from-module" { // the copy is made by then, and a second would be refused
			f.again = append(f.again, flag.Words...)
		}
	}
	f.again = append(f.again, call.Operands...)
	return f
}

// without returns env less the named variables.
func without(env []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}
