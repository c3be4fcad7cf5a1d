// Command runner measures what tfgate-runner adds to a call of the CLI that has no hooks, against the
// plain CLI in the same run. The baseline policy is on, as it is in every pod. It exits with 1 on a miss.
package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/tfgate/tfgate/policy"
	"github.com/tfgate/tfgate/test/internal/tools"
)

const (
	targetMillis = 15
	targetMB     = 25
)

const module = `variable "name" { default = "bench" }
locals { names = [for i in range(3) : "${var.name}-${i}"] }
resource "terraform_data" "each" {
  for_each = toset(local.names)
  input    = upper(each.key)
}
output "names" { value = keys(terraform_data.each) }
`

func main() {
	pairs := flag.Int("pairs", 61, "pairs of runs for each time")
	flag.Parse()
	met, err := run(max(*pairs, 1))
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	if !met {
		os.Exit(1)
	}
}

func run(pairs int) (met bool, err error) {
	dir, err := os.MkdirTemp("", "tfgate-bench-")
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(dir)
	p, err := newPod(dir)
	if err != nil {
		return false, err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "call\tplain\tadded\ttarget\t")
	met = true
	row := func(call, plain string, added, target float64, unit string) {
		verdict := "ok"
		if added > target {
			verdict, met = "MISS", false
		}
		fmt.Fprintf(table, "%s\t%s\t%.1f %s\t%v %[4]s\t%[6]s\n", call, plain, added, unit, target, verdict)
	}
	for _, cli := range []string{"tofu", "terraform"} {
		for _, shape := range []func(line string) []string{
			strings.Fields,
			func(line string) []string { return []string{"sh", "-c", line} },
		} {
			for _, subcommand := range []string{"version", "plan"} {
				command := shape(cli + " " + subcommand)
				plain, added, err := p.time(command, pairs)
				if err != nil {
					return false, err
				}
				row(strings.Join(command, " "), fmt.Sprintf("%.1f ms", plain), added, targetMillis, "ms")
			}
			command := shape(cli + " apply")
			use, err := p.memory(command)
			if err != nil {
				return false, err
			}
			row(strings.Join(command, " "), fmt.Sprintf("%.1f MB", use.cli), use.runners, targetMB, "MB")
		}
	}
	return met, nil
}

type pod struct {
	dir, runner string
	env         []string
}

func newPod(dir string) (*pod, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	p := &pod{dir: filepath.Join(dir, "work"), runner: filepath.Join(dir, "bin", "tfgate-runner")}
	for _, name := range []string{"bin", "run", "image", "work"} {
		err = errors.Join(err, os.Mkdir(filepath.Join(dir, name), 0o755))
	}
	for _, name := range []string{"tofu", "terraform"} {
		path, missing := tools.Find(name)
		err = errors.Join(err, missing, os.Symlink(path, filepath.Join(dir, "image", name)))
	}
	if err = errors.Join(err, os.WriteFile(filepath.Join(p.dir, "main.tf"), []byte(module), 0o644)); err != nil {
		return nil, err
	}
	built, err := tools.Build(dir, "tfgate-runner")
	if err != nil {
		return nil, err
	}
	settings, err := baselineSettings()
	if err != nil {
		return nil, err
	}
	if out, err := exec.Command(built, "install", filepath.Dir(p.runner), string(settings)).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("installing the runner: %w\n%s", err, out)
	}
	p.env = []string{"PATH=" + filepath.Join(dir, "image") + ":/usr/bin:/bin", "HOME=" + dir, "CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE=" + os.DevNull}
	return p, nil
}

func baselineSettings() ([]byte, error) {
	set, err := policy.Compile(policy.Config{})
	if err != nil {
		return nil, err
	}
	baseline, err := set.Select("baseline", "default", time.Now())
	if err != nil {
		return nil, err
	}
	return json.Marshal(struct {
		Version int             `json:"version"`
		Policy  json.RawMessage `json:"policy"`
	}{1, baseline.Encode()})
}

func (p *pod) command(argv []string, wrapped bool) *exec.Cmd {
	switch {
	case wrapped:
		argv = slices.Concat([]string{p.runner, "run", "--"}, argv)
	case argv[0] != "sh":
		argv = slices.Concat([]string{filepath.Join(p.dir, "..", "image", argv[0])}, argv[1:])
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

// time returns the plain command's median, and the median of what the runner adds within a pair. The
// two take turns to go first, and must print the same.
func (p *pod) time(argv []string, pairs int) (plain, added float64, err error) {
	var plains, differences []float64
	for i := -2; i < pairs; i++ { // the first two warm the page cache
		var took [2]float64
		var printed [2][]byte
		for _, side := range []int{i & 1, 1 - i&1} {
			cmd, start := p.command(argv, side == 1), time.Now()
			if printed[side], err = cmd.CombinedOutput(); err != nil {
				return 0, 0, fmt.Errorf("%s: %w\n%s", cmd, err, printed[side])
			}
			took[side] = time.Since(start).Seconds() * 1000
		}
		if !bytes.Equal(printed[0], printed[1]) {
			return 0, 0, fmt.Errorf("%q printed\n%s\nand under the runner\n%s", argv, printed[0], printed[1])
		}
		if i >= 0 {
			plains, differences = append(plains, took[0]), append(differences, took[1]-took[0])
		}
	}
	return median(plains), median(differences), nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

type memory struct{ cli, runners float64 }

// memory measures while an apply waits for its approval, when the policy check is over and every
// process is still there.
func (p *pod) memory(argv []string) (use memory, err error) {
	cmd := p.command(argv, true)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return use, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return use, err
	}
	if err := cmd.Start(); err != nil {
		return use, err
	}
	defer func() {
		stdin.Close()
		_, _ = io.Copy(io.Discard, stdout)
		_ = cmd.Wait() // with no answer, the apply fails
	}()
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if strings.Contains(lines.Text(), "Only 'yes'") {
			return p.measure(cmd.Process.Pid)
		}
	}
	return use, fmt.Errorf("%s never asked for approval", cmd)
}

// measure adds up the peak resident sizes of the runner's processes. They all map one file, which is in
// memory once, so its pages are counted for the process that has the most of them.
func (p *pod) measure(root int) (use memory, err error) {
	var shared float64
	for queue := []string{strconv.Itoa(root)}; len(queue) > 0; queue = queue[1:] {
		dir := "/proc/" + queue[0]
		status, err := os.ReadFile(dir + "/status")
		if err != nil {
			return use, err
		}
		peak, file := megabytes(status, "VmHWM:"), megabytes(status, "RssFile:")
		if exe, _ := os.Readlink(dir + "/exe"); exe == p.runner {
			use.runners, shared = use.runners+peak-file, max(shared, file)
		} else {
			use.cli = max(use.cli, peak)
		}
		lists, _ := filepath.Glob(dir + "/task/*/children")
		for _, list := range lists {
			children, _ := os.ReadFile(list)
			queue = append(queue, strings.Fields(string(children))...)
		}
	}
	if use.runners += shared; use.runners == 0 || use.cli == 0 {
		return use, errors.New("the runner or the CLI was not found in /proc")
	}
	return use, nil
}

func megabytes(status []byte, field string) float64 {
	_, rest, _ := strings.Cut(string(status), field)
	var kibibytes float64
	_, _ = fmt.Sscan(rest, &kibibytes) // measure refuses a total of 0
	return kibibytes * 1024 / 1e6
}
