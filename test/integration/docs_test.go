package integration

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/tfgate/tfgate/test/internal/manual"
	"github.com/tfgate/tfgate/test/internal/tools"
)

const configHead = "apiVersion: tfgate.dev/v1\nkind: Config\n"

// A reader tries one page's examples, in a folder with the files that examples may name. CONTRIBUTING.md gives the rules.
type reader struct {
	site
	dir string
}

func (s site) docs() {
	s.installEverything()
	pages, err := manual.Pages()
	check(s.T, err)
	for _, page := range pages {
		s.Run(page.Path, func(t *testing.T) {
			t.Parallel()
			r := newReader(site{t, s.api, s.replica})
			for _, block := range page.Blocks {
				if err := r.block(block); err != nil {
					t.Errorf("%s:%d: %v", page.Path, block.Number, err)
				}
			}
			for _, line := range page.Prose {
				if indentedCommand.MatchString(line.Text) {
					if err := r.shell(line.Text); err != nil {
						t.Errorf("%s:%d: %v", page.Path, line.Number, err)
					}
				}
			}
		})
	}
	s.Run("mistakes are caught", func(t *testing.T) {
		r := newReader(site{t, s.api, s.replica})
		for _, wrong := range [][2]string{
			{"yaml", "cache: {stor: node}"}, {"yaml", badHook}, {"yaml", "components: [../components/absent]"},
			{"yaml", "apiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec: {port: 1}"}, {"hcl", "locals {"}, {"json", "{"},
			{"sh", "tfgate check --polcy a job.yaml"}, {"sh", "tfgate check --policy absent job.yaml"}, {"console", "$ tfgate docter"},
			{"sh", "kubectl -n tfgate-system get deployment/tfgate-absent"}, {"sh", "kubectl logs --folow a"}, {"sh", "make absent"},
		} {
			if r.block(manual.Block{Language: wrong[0], Line: manual.Line{Text: wrong[1]}}) == nil {
				t.Errorf("%s passes", wrong[1])
			}
		}
	})
}

// installEverything leaves an enforcing install with every component that needs nothing else running.
func (s site) installEverything() {
	s.install(s.overlay(folders(s.T, "components", "warn-only", "cert-manager", "node-store")...))
	s.route(s.replica.Address)
	await(s.T, func() error { return s.api.Gated(s.Context()) })
}

func newReader(s site) reader {
	r := reader{s, s.TempDir()}
	check(s.T, errors.Join(os.Mkdir(filepath.Join(r.dir, "infra"), 0o755), os.Symlink(filepath.Join(tools.Root(), "manifests"), filepath.Join(r.dir, "manifests"))))
	r.write("infra/main.tf", "locals {}\n")
	r.write("job.yaml", object("Job", injectMe))
	r.write("config.yaml", configHead)
	return r
}

func (r reader) write(name, text string) {
	check(r.T, os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o600))
}

// tfgate runs the command in a folder, and returns all that it printed and its exit code.
func (s site) tfgate(dir string, args ...string) (string, int) {
	cmd := exec.CommandContext(s.Context(), s.api.Binary, args...)
	cmd.Dir, cmd.Env = dir, []string{"KUBECONFIG=" + s.api.Kubeconfig}
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		s.Fatal(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

// judge runs check or inject on an example, which must be admitted unless it is marked as refused.
func (r reader) judge(b manual.Block, command, name, text string) error {
	r.write(name, text)
	out, code := r.tfgate(r.dir, command, "--config", "config.yaml", name)
	if want := map[string]int{"refused": 1}[b.Mark]; code != want {
		return fmt.Errorf("tfgate %s exits with %d, not %d:\n%s", command, code, want, out)
	}
	return nil
}

func (r reader) block(b manual.Block) error {
	if b.Mark == "unchecked" {
		return nil
	}
	switch b.Language {
	case "yaml", "yml":
		return r.yaml(b)
	case "hcl", "terraform":
		return r.judge(b, "check", "example.tf", b.Text)
	case "json":
		return json.Unmarshal([]byte(b.Text), new(json.RawMessage))
	case "sh", "bash", "shell":
		return r.shell(b.Text)
	case "console":
		var commands string
		for line := range strings.Lines(strings.ReplaceAll(b.Text, "\\\n", "")) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				commands += command
			}
		}
		return r.shell(commands)
	}
	return nil
}

var (
	settingKey    = regexp.MustCompile(`(?m)^tfgate\.dev/`)
	manifestsPath = regexp.MustCompile(`[\w./-]*\b(base\b|components/|overlays/)`)
)

// yaml tells what a block is from its top-level keys.
func (r reader) yaml(b manual.Block) error {
	var top struct {
		Kind        string
		Metadata    struct{ Annotations json.RawMessage }
		Annotations json.RawMessage
		Components  []string
		Patches     json.RawMessage
	}
	whole, err := yaml.YAMLToJSON([]byte(b.Text))
	if err = errors.Join(err, json.Unmarshal(whole, &top)); err != nil {
		return fmt.Errorf("this is no object, annotation, kustomization or configuration: %w", err)
	}
	switch {
	case top.Components != nil || top.Patches != nil:
		return r.kustomization(b.Text)
	case top.Kind == "Config":
		return r.configuration(b, b.Text)
	case top.Kind != "":
		return r.objects(b, b.Text)
	case top.Metadata.Annotations != nil:
		whole = top.Metadata.Annotations
	case top.Annotations != nil:
		whole = top.Annotations
	case !settingKey.MatchString(b.Text):
		return r.configuration(b, configHead+b.Text)
	}
	return r.judge(b, "inject", "example.yaml", object("Job", string(whole[1:len(whole)-1])))
}

// configuration holds for the rest of the page.
func (r reader) configuration(b manual.Block, text string) error {
	r.write("config.yaml", text)
	err := r.judge(b, "check", "example.tf", "locals {}")
	if err != nil {
		r.write("config.yaml", configHead)
	}
	return err
}

func (r reader) objects(b manual.Block, text string) error {
	if err := r.judge(b, "inject", "example.yaml", text); err != nil || b.Mark == "refused" {
		return err
	}
	// The page's configuration is not the replica's, so the verdict that counts is the one above.
	out, err := r.try(text, "create --dry-run=server --validate=strict -f -")
	if absent.MatchString(out) || strings.Contains(out, `tfgate.dev" denied the request`) {
		return nil
	}
	return err
}

// absent matches what the API server says of a namespace, an object or a CRD that an example takes for granted.
var absent = regexp.MustCompile(`"[^"]*" not found|no matches for kind|already exists`)

func (r reader) kustomization(text string) error {
	dir := r.TempDir()
	manifests, err := filepath.Rel(dir, filepath.Join(tools.Root(), "manifests"))
	check(r.T, err)
	if !strings.Contains("\n"+text, "\nresources:") {
		text = "resources: [base]\n" + text
	}
	check(r.T, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(manifestsPath.ReplaceAllString(text, manifests+"/$1")), 0o600))
	_, err = r.try("", "kustomize", dir)
	return err
}
