package main

import (
	"os/exec"
	"strings"
	"testing"
)

// The linter sees only a file's own imports. Each of these would add to every call of the CLI.
func TestTheRunnerLinksNothingHeavy(t *testing.T) {
	linked, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	for pkg := range strings.FieldsSeq(string(linked)) {
		for _, heavy := range []string{"k8s.io/", "sigs.k8s.io/controller-runtime", "google.golang.org/grpc", "github.com/hashicorp/terraform-plugin-", "github.com/prometheus/"} {
			if strings.HasPrefix(pkg, heavy) {
				t.Errorf("the runner links %s", pkg)
			}
		}
	}
}
