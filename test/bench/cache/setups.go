package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/tfgate/tfgate/test/internal/tools"
)

const lockName = ".terraform.lock.hcl"

// A cli is one of the CLIs, with its own caches of each kind.
type cli struct {
	*lab
	name, program, home string
	module, lock        string
	// terragruntRefuses is set if Terragrunt won't unpack the module's providers.
	terragruntRefuses bool
}

func (l *lab) cold(name, module string) (c *cli, err error) {
	c = &cli{lab: l, name: name, module: module, home: l.path("home")}
	if c.program, err = tools.Find(name); err != nil {
		return nil, err
	}
	mirror := fmt.Sprintf("provider_installation {\n  network_mirror { url = %q }\n}\n", l.upstream.URL+"/mirror/")
	return c, errors.Join(write(filepath.Join(c.home, "mirror.tfrc"), mirror), os.Mkdir(filepath.Join(c.home, "plugins"), 0o755))
}

func (l *lab) warm(name, module string) (c *cli, err error) {
	if c, err = l.cold(name, module); err != nil {
		return nil, err
	}
	fmt.Printf("%s: warming the caches\n", name)
	if _, err := c.pluginCache(false); err != nil {
		return nil, err
	}
	if _, err := c.terragrunt(false); err != nil {
		if c.terragruntRefuses = strings.Contains(err.Error(), "decompressed size exceeds limit"); !c.terragruntRefuses {
			return nil, err
		}
	}
	_, err = c.init(false, "came through", nil, c.runner, "run", "--", name, "init")
	return c, err
}

func (c *cli) close() { _ = os.RemoveAll(c.home) }

// init times one command in a fresh working directory. Its output must hold want.
func (c *cli) init(lock bool, want string, env []string, argv ...string) (s sample, err error) {
	dir := c.path("work")
	defer os.RemoveAll(dir)
	err = errors.Join(write(filepath.Join(dir, "main.tf"), c.module), write(filepath.Join(dir, "terragrunt.hcl"), ""))
	if lock {
		err = errors.Join(err, write(filepath.Join(dir, lockName), c.lock))
	}
	if err != nil {
		return s, err
	}
	cmd := exec.CommandContext(c.ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, append([]string{
		"HOME=" + c.home, "PATH=" + filepath.Dir(c.program), "TMPDIR=" + c.home, "CHECKPOINT_DISABLE=1", "TF_CLI_ARGS=-no-color",
		"HTTPS_PROXY=" + c.upstream.Proxy, "HTTP_PROXY=" + c.upstream.Proxy, "SSL_CERT_FILE=" + c.path("roots.pem"),
		"AWS_ACCESS_KEY_ID=fake", "AWS_SECRET_ACCESS_KEY=fake", "AWS_EC2_METADATA_DISABLED=true",
	}, env...)
	syscall.Sync() // no run pays for the writes of the one before
	start := time.Now()
	text, err := cmd.CombinedOutput()
	s.seconds = time.Since(start).Seconds()
	if err != nil || !strings.Contains(string(text), want) {
		return s, errors.Join(err, fmt.Errorf("%q should succeed and say %q:\n%s", argv, want, text))
	}
	s.writtenMB = float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Oublock) * 512 / 1e6
	if c.lock == "" { // the first run is the CLI's own, from the registry
		text, err = os.ReadFile(filepath.Join(dir, lockName))
		c.lock = string(text)
	}
	return s, err
}

func (c *cli) registry() (sample, error) {
	return c.init(false, "Installed hashicorp/aws", nil, c.program, "init")
}

func (c *cli) mirror(lock bool) (sample, error) {
	return c.init(lock, "verified checksum", []string{"TF_CLI_CONFIG_FILE=" + filepath.Join(c.home, "mirror.tfrc")}, c.program, "init")
}

func (c *cli) pluginCache(lock bool) (sample, error) {
	return c.init(lock, "successfully initialized", []string{"TF_PLUGIN_CACHE_DIR=" + filepath.Join(c.home, "plugins")}, c.program, "init")
}

func (c *cli) terragrunt(lock bool) (sample, error) {
	terragrunt, err := tools.Find("terragrunt")
	if err != nil {
		return sample{}, err
	}
	env := []string{"TG_PROVIDER_CACHE=1", "TG_PROVIDER_CACHE_DIR=" + filepath.Join(c.home, "terragrunt"), "TG_TF_PATH=" + c.program, "TG_NON_INTERACTIVE=1"}
	return c.init(lock, "successfully initialized", env, terragrunt, "init")
}

func (c *cli) nodeStore(lock bool) (sample, error) {
	before, err := procValue(c.node.Pid(), "io", "write_bytes")
	if err != nil {
		return sample{}, err
	}
	s, err := c.init(lock, "(hit", nil, c.runner, "run", "--", c.name, "init")
	if err != nil {
		return s, err
	}
	after, err := procValue(c.node.Pid(), "io", "write_bytes")
	s.writtenMB += (after - before) / 1e6
	return s, err
}

func (c *cli) coldSidecar() (s sample, err error) {
	root := c.path("cold")
	defer os.RemoveAll(root)
	sidecar, err := c.programs.Start(nil, "sidecar", "--store="+filepath.Join(root, "volume"), "--settings="+c.settings)
	if err != nil {
		return s, err
	}
	defer sidecar.Stop()
	runner, err := c.programs.Install(root, filepath.Join(root, "volume"), runnerSettings)
	if err != nil {
		return s, err
	}
	if s, err = c.init(false, "(miss", nil, runner, "run", "--", c.name, "init"); err != nil {
		return s, err
	}
	const took = `fetched .* took=(\S+)`
	if err := sidecar.Await(took); err != nil {
		return s, err
	}
	fill, errFill := time.ParseDuration(regexp.MustCompile(took).FindStringSubmatch(sidecar.Log())[1])
	peak, errPeak := procValue(sidecar.Pid(), "status", "VmHWM")
	written, errWritten := procValue(sidecar.Pid(), "io", "write_bytes")
	s.fillSeconds, s.memoryMB, s.writtenMB = fill.Seconds(), peak*1024/1e6, s.writtenMB+written/1e6
	return s, errors.Join(errFill, errPeak, errWritten)
}

func procValue(pid int, file, name string) (float64, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	if err != nil {
		return 0, fmt.Errorf("this benchmark needs Linux: %w", err)
	}
	match := regexp.MustCompile(`(?m)^` + name + `:\s+(\d+)`).FindSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("/proc/%d/%s has no %s", pid, file, name)
	}
	return strconv.ParseFloat(string(match[1]), 64)
}
