//go:build linux

package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/tfgate/tfgate/policy"
	"github.com/tfgate/tfgate/test/internal/tools"
)

// patience bounds every wait. It is reached only when a test fails.
const patience = 2 * time.Minute

var built string

func TestMain(m *testing.M) {
	if os.Getenv(operatorVariable) != "" {
		os.Exit(operator())
	}
	dir, err := os.MkdirTemp("", "tfgate-runner-test-")
	if err == nil {
		built, err = tools.Build(dir, "tfgate-runner")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	os.RemoveAll(dir)
	os.Exit(code)
}

// settings are what admission hands to the runner.
type settings struct {
	Version   int             `json:"version"`
	Phase     string          `json:"phase,omitempty"`
	Hooks     json.RawMessage `json:"hooks,omitempty"`
	Mandatory []string        `json:"mandatory,omitempty"`
	Policy    json.RawMessage `json:"policy,omitempty"`

	EitherEngine bool `json:"eitherEngine,omitempty"`
}

func hooks(t *testing.T, text string) json.RawMessage {
	t.Helper()
	encoded, err := yaml.YAMLToJSONStrict([]byte(text))
	must(t, err)
	return encoded
}

func namedPolicy(t *testing.T, name, config string) json.RawMessage {
	t.Helper()
	var c policy.Config
	must(t, yaml.UnmarshalStrict([]byte(config), &c))
	set, err := policy.Compile(c)
	must(t, err)
	selected, err := set.Select(name, "default", time.Now())
	must(t, err)
	return selected.Encode()
}

// tracer notes each point in $TRACE.
const tracer = `
- name: trace
  when: [pre-init, post-init, pre-plan, pre-apply, post-apply, pre-destroy, post-destroy]
  script: echo "$TFGATE_POINT" >> "$TRACE"
`

// planTracer adds post-plan, which changes how an apply runs.
const planTracer = tracer + `
- name: trace-plan
  when: [post-plan]
  script: echo "$TFGATE_POINT" >> "$TRACE"
`

// alwaysTracer notes the outcome of an apply, whatever it was.
const alwaysTracer = `
- name: always
  when: [post-apply]
  runOn: always
  script: echo "always:$TFGATE_OUTCOME:$TFGATE_EXIT_CODE:$TFGATE_INTERRUPTED" >> "$TRACE"
`

const oneResource = `resource "terraform_data" "a" { input = "first" }`

// A pod is a folder with the runner's mounts, an image's bin folder and a working directory.
type pod struct {
	t            *testing.T
	root, runner string
	env          []string
	stdin        string
	user         *syscall.Credential
}

// newPod makes a pod whose image has the real programs named. "terraform=tofu" links one name to another program.
func newPod(t *testing.T, s settings, programs ...string) *pod {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	p := &pod{t: t, root: root, runner: filepath.Join(root, "tfgate/bin/tfgate-runner")}
	for _, dir := range []string{"tfgate/bin", "tfgate/run", "tfgate/store", "image", "work", "home", "base"} {
		must(t, os.MkdirAll(p.path(dir), 0o755))
	}
	must(t, os.Chmod(p.path("tfgate/run"), 0o777))
	s.Version = 1
	text, err := json.Marshal(s)
	must(t, err)
	if out, err := exec.Command(built, "install", p.path("tfgate/bin"), string(text[:5]), string(text[5:])).CombinedOutput(); err != nil {
		t.Fatalf("install: %v\n%s", err, out)
	}
	for _, program := range programs {
		name, target, renamed := strings.Cut(program, "=")
		if !renamed {
			target = name
		}
		must(t, os.Symlink(tools.Path(t, target), p.path("image/"+name)))
	}
	// The machine's own PATH could hold either engine, so only these come from it.
	for _, name := range []string{"sh", "bash", "cat", "cp", "env", "grep", "ln", "mkdir", "mkfifo", "rm", "setsid", "sleep", "tee", "touch", "true", "false", "uname"} {
		path, err := exec.LookPath(name)
		must(t, err)
		must(t, os.Symlink(path, p.path("base/"+name)))
	}
	p.write("home/cli.tfrc", fmt.Sprintf("provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", tools.Plugins()))
	p.env = []string{
		"PATH=" + p.path("image") + ":" + p.path("base"), "HOME=" + p.path("home"), "TRACE=" + p.path("trace"), "POD=" + root,
		"TF_CLI_CONFIG_FILE=" + p.path("home/cli.tfrc"), "CHECKPOINT_DISABLE=1",
	}
	p.write("work/main.tf", oneResource)
	return p
}

func (p *pod) path(name string) string { return filepath.Join(p.root, name) }

func (p *pod) write(name, content string) {
	p.t.Helper()
	must(p.t, os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
	must(p.t, os.WriteFile(p.path(name), []byte(content), 0o644))
}

// script writes an executable. A child does the writing: had this process opened the file, a fork in
// another test could hold it open, and running it would fail with "text file busy".
func (p *pod) script(name, body string) {
	p.t.Helper()
	cmd := exec.Command("sh", "-c", `cat > "$0" && chmod 755 "$0"`, p.path(name))
	cmd.Stdin = strings.NewReader("#!/bin/sh\n" + body + "\n")
	must(p.t, cmd.Run())
}

func (p *pod) read(name string) string {
	text, _ := os.ReadFile(p.path(name))
	return string(text)
}

func (p *pod) exists(name string) bool {
	_, err := os.Stat(p.path(name))
	return err == nil
}

func (p *pod) wantTrace(want ...string) {
	p.t.Helper()
	if diff := cmp.Diff(strings.Join(want, " "), strings.Join(strings.Fields(p.read("trace")), " ")); diff != "" {
		p.t.Errorf("trace (-want +got):\n%s", diff)
	}
	os.Remove(p.path("trace"))
}

// wantResources checks how many resources the local state holds.
func (p *pod) wantResources(want int) {
	p.t.Helper()
	var state struct{ Resources []json.RawMessage }
	if text := p.read("work/terraform.tfstate"); text != "" {
		must(p.t, json.Unmarshal([]byte(text), &state))
	}
	if len(state.Resources) != want {
		p.t.Errorf("the state has %d resources, want %d", len(state.Resources), want)
	}
}

func (p *pod) waitFor(name string) {
	p.t.Helper()
	eventually(p.t, name+" exists", func() bool { return p.exists(name) })
}

// pid waits for a file that holds a process's number.
func (p *pod) pid(name string) (pid int) {
	p.t.Helper()
	eventually(p.t, name+" holds a number", func() bool {
		pid, _ = strconv.Atoi(strings.TrimSpace(p.read(name)))
		return pid > 0
	})
	return pid
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	tick := time.NewTicker(5 * time.Millisecond)
	defer tick.Stop()
	for deadline := time.Now().Add(patience); !holds(); <-tick.C {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// isRunning is false for a zombie, which may be nobody's to reap outside a pod.
func isRunning(pid int) bool {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !bytes.Contains(text, []byte(") Z "))
}

type buffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// A container is a process started in the pod.
type container struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr buffer
}

func (p *pod) prepare(argv ...string) *container {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	p.t.Cleanup(cancel)
	c := &container{t: p.t, cmd: exec.CommandContext(ctx, argv[0], argv[1:]...)}
	c.cmd.Dir, c.cmd.Env, c.cmd.Stdout, c.cmd.Stderr = p.path("work"), p.env, &c.stdout, &c.stderr
	c.cmd.Stdin = strings.NewReader(p.stdin)
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: p.user}
	c.cmd.WaitDelay = patience
	return c
}

func (c *container) start() *container {
	c.t.Helper()
	must(c.t, c.cmd.Start())
	return c
}

func (p *pod) wrapped(command ...string) []string {
	return slices.Concat([]string{p.runner, "run", "--termination-log=" + p.path("termination-log"), "--"}, command)
}

// start starts a container's command as admission wraps it.
func (p *pod) start(command ...string) *container { return p.prepare(p.wrapped(command...)...).start() }

// run runs a container to its end, and checks its exit code.
func (p *pod) run(want int, command ...string) *container {
	p.t.Helper()
	return p.start(command...).wait(want)
}

// plain runs one of the image's programs with no runner. It must succeed.
func (p *pod) plain(program string, args ...string) *container {
	p.t.Helper()
	return p.prepare(append([]string{p.path("image/" + program)}, args...)...).start().wait(0)
}

func (c *container) wait(want int) *container {
	c.t.Helper()
	_ = c.cmd.Wait()
	if got := c.cmd.ProcessState.ExitCode(); got != want {
		c.t.Fatalf("%q exited with %d, want %d\nstdout:\n%s\nstderr:\n%s", c.cmd.Args[1:], got, want, &c.stdout, &c.stderr)
	}
	return c
}

func (c *container) signal(sig syscall.Signal) {
	c.t.Helper()
	must(c.t, c.cmd.Process.Signal(sig))
}

func (c *container) says(parts ...string) *container {
	c.t.Helper()
	contains(c.t, c.stderr.String(), parts...)
	return c
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q must not be in:\n%s", part, text)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eachCLI runs a test with both engines and the last Terraform under the MPL, each as `tf` names it.
func eachCLI(t *testing.T, test func(t *testing.T, tf, program string)) {
	t.Parallel()
	for _, program := range []string{"tofu=tofu", "terraform=terraform", "terraform=terraform-1.5.7"} {
		tf, tool, _ := strings.Cut(program, "=")
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			test(t, tf, program)
		})
	}
}
