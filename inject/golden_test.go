package inject_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// resultMark divides a golden file into the pod, and the answer for it.
const resultMark = "--- # result\n"

// golden runs one file. A pod's labels stand for its namespace's.
func golden(t *testing.T, pattern string, result func(*testing.T, gate, []byte) string) {
	files := must(filepath.Glob(pattern))(t)
	if len(files) == 0 {
		t.Fatal("no golden files")
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".yaml"), func(t *testing.T) {
			input, want, _ := strings.Cut(string(must(os.ReadFile(file))(t)), resultMark)
			pod := fromYAML(t, input)
			g := newGate(t, typed(t, pod).Labels)
			answer, got := g.mutate(t, pod), ""
			for line := range strings.Lines(report(answer)) {
				got += "# " + line
			}
			got += result(t, g, pod)
			if *update {
				if err := os.WriteFile(file, []byte(input+resultMark+got), 0o644); err != nil {
					t.Fatal(err)
				}
			} else if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("-want +got; if the change is right, run with -update:\n%s", diff)
			}
		})
	}
}

func TestAdmitted(t *testing.T) {
	golden(t, "testdata/admitted/*.yaml", func(t *testing.T, g gate, pod []byte) string {
		checkInvariants(t, g, pod)
		text := ""
		for _, line := range g.mutate(t, pod).Explain() {
			text += "# " + line + "\n"
		}
		return text + string(must(yaml.JSONToYAML(g.inject(t, pod)))(t))
	})
}

func TestRefused(t *testing.T) {
	golden(t, "testdata/refused/*.yaml", func(t *testing.T, g gate, pod []byte) string {
		answer := g.mutate(t, pod)
		if !answer.Denied() || len(answer.Patch) > 0 {
			t.Errorf("not refused, or patched: %v", answer.Patch)
		}
		if validated := g.validate(t, pod); !strings.HasPrefix(report(validated), report(answer)) {
			t.Errorf("a template would get another answer than its pod:\n%s", report(validated))
		}
		return ""
	})
}
