// Command terraform-provider-custom is the provider tfgate.local/tfgate/custom, whose resources are handler programs.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tfgate/tfgate/cmd/terraform-provider-custom/internal/handler"
	"github.com/tfgate/tfgate/cmd/terraform-provider-custom/internal/install"
	"github.com/tfgate/tfgate/cmd/terraform-provider-custom/internal/provider"
)

const usage = `terraform-provider-custom is the provider ` + provider.Address + ` ` + provider.Version + `, which Terraform or OpenTofu starts.
To copy it to where both find it, or into the filesystem mirror FOLDER:

  terraform-provider-custom install [FOLDER]`

const installed = `Installed %[1]s %[2]s in %[3]s.
If that folder is your own choice, or your CLI configuration has a provider_installation block, put this in the block:

  filesystem_mirror {
    path    = %[3]q
    include = [%[1]q]
  }

and add the same address to the exclude list of its other methods.
`

// watchdog is the argument with which the provider starts its second process. It is not for users.
const watchdog = "internal-watchdog"

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

func run(args []string) error {
	self, err := os.Executable()
	if err != nil {
		self = os.Args[0]
	}
	switch {
	case len(args) == 0 && os.Getenv("TF_PLUGIN_MAGIC_COOKIE") != "":
		return provider.Serve(handler.Command{self, watchdog})
	case len(args) == 1 && args[0] == watchdog:
		handler.Watch(os.Stdin)
		return nil
	case len(args) == 1 && args[0] == "install":
		mirror, err := install.DefaultMirror()
		if err != nil {
			return err
		}
		return installIn(mirror, self)
	case len(args) == 2 && args[0] == "install" && !strings.HasPrefix(args[1], "-"):
		return installIn(args[1], self)
	case len(args) > 0 && (args[len(args)-1] == "-h" || args[len(args)-1] == "--help"):
		fmt.Println(usage)
		return nil
	}
	return errors.New(usage)
}

func installIn(mirror, self string) error {
	mirror, err := filepath.Abs(mirror)
	if err == nil {
		err = install.Copy(self, mirror, provider.Address, provider.Version)
	}
	if err == nil {
		fmt.Printf(installed, provider.Address, provider.Version, mirror)
	}
	return err
}
