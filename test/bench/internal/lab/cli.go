package lab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/tfgate/tfgate/test/internal/tools"
)

// LockName is the lock file's name.
const LockName = ".terraform.lock.hcl"

// A CLI is one of the CLIs, with its own caches of each kind.
type CLI struct {
	*Lab
	Name string
	// Env is added for every command.
	Env           []string
	program, home string
	terragrunt    string
}

// A Way is how the CLI is called, and so where its providers come from.
type Way struct{ Argv, Env []string }

// CLI returns tofu or terraform, with cold caches. There is one at a time.
func (l *Lab) CLI(name string) (c *CLI, err error) {
	c = &CLI{Lab: l, Name: name, home: l.Path("home")}
	if c.program, err = tools.Find(name); err == nil {
		c.terragrunt, err = tools.Find("terragrunt")
	}
	mirror := fmt.Sprintf("provider_installation {\n  network_mirror { url = %q }\n}\n", l.upstream.URL+"/mirror/")
	return c, errors.Join(err, os.RemoveAll(c.home), Write(filepath.Join(c.home, "mirror.tfrc"), mirror), os.Mkdir(filepath.Join(c.home, "plugins"), 0o755))
}

// Registry downloads from the registry.
func (c *CLI) Registry() Way { return Way{Argv: []string{c.program}} }

// Mirror downloads from a network mirror.
func (c *CLI) Mirror() Way {
	return Way{[]string{c.program}, []string{"TF_CLI_CONFIG_FILE=" + filepath.Join(c.home, "mirror.tfrc")}}
}

// PluginCache uses the CLI's own cache.
func (c *CLI) PluginCache() Way {
	return Way{[]string{c.program}, []string{"TF_PLUGIN_CACHE_DIR=" + filepath.Join(c.home, "plugins")}}
}

// Terragrunt uses Terragrunt's cache server. That refuses to unpack a provider as large as AWS's, so it is given the
// folder that PluginCache has filled, which has the same layout.
func (c *CLI) Terragrunt() Way {
	return Way{[]string{c.terragrunt}, []string{
		"TG_PROVIDER_CACHE=1", "TG_PROVIDER_CACHE_DIR=" + filepath.Join(c.home, "plugins"), "TG_TF_PATH=" + c.program, "TG_NON_INTERACTIVE=1",
	}}
}

// Pod lays out a new pod in place of the last, with a store and the runner's settings.
func (c *CLI) Pod(store, settings string) (Way, error) {
	if err := os.RemoveAll(c.Path("pod")); err != nil {
		return Way{}, err
	}
	runner, err := c.Programs.Install(c.Path("pod"), store, settings)
	return Way{Argv: []string{runner, "run", "--", c.Name}}, err
}

// Fresh replaces the working directory with one that has only a module, and a lock file unless that is "".
func (c *CLI) Fresh(module, lock string) error {
	err := errors.Join(os.RemoveAll(c.Path("work")), Write(c.Path("work", "main.tf"), module), Write(c.Path("work", "terragrunt.hcl"), ""))
	if lock != "" {
		err = errors.Join(err, Write(c.Path("work", LockName), lock))
	}
	return err
}

// Lock returns the working directory's lock file.
func (c *CLI) Lock() (string, error) {
	text, err := os.ReadFile(c.Path("work", LockName))
	return string(text), err
}

// Command returns a command in the working directory. Whatever is not on loopback goes to the lab's proxy, which refuses it.
func (c *CLI) Command(way Way, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(c.ctx, way.Argv[0], slices.Concat(way.Argv[1:], args)...)
	cmd.Dir, cmd.Env = c.Path("work"), append([]string{
		"HOME=" + c.home, "PATH=" + filepath.Dir(c.program), "TMPDIR=" + c.home, "CHECKPOINT_DISABLE=1", "TF_CLI_ARGS=-no-color",
		"HTTPS_PROXY=" + c.upstream.Proxy, "HTTP_PROXY=" + c.upstream.Proxy, "SSL_CERT_FILE=" + c.Path("roots.pem"),
		"AWS_ACCESS_KEY_ID=fake", "AWS_SECRET_ACCESS_KEY=fake", "AWS_EC2_METADATA_DISABLED=true",
	}, slices.Concat(c.Env, way.Env)...)
	return cmd
}
