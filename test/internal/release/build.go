// Package release makes what users install: the CLI's archives, the image, and manifests that name it.
// One commit and one release of Go give the same bytes, in any folder and at any time.
package release

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tfgate/tfgate/test/internal/tools"
)

// PinBuildSettings keeps the user's Go settings out of every build that this process starts.
func PinBuildSettings() error {
	var err error
	for name, value := range map[string]string{
		"GOFLAGS": "-trimpath -buildvcs=auto", "CGO_ENABLED": "0", "GOWORK": "off",
		"GOAMD64": "v1", "GOARM64": "v8.0", "GOEXPERIMENT": "", "GOFIPS140": "off",
	} {
		err = errors.Join(err, os.Setenv(name, value))
	}
	return err
}

// A Target is a system that programs are compiled for.
type Target struct{ OS, Arch string }

// ParseTarget reads a name such as linux_amd64.
func ParseTarget(text string) (Target, error) {
	system, arch, _ := strings.Cut(text, "_")
	if system != "linux" && system != "darwin" || arch == "" {
		return Target{}, fmt.Errorf("%q is not a target; write one such as linux_amd64 or darwin_arm64", text)
	}
	return Target{system, arch}, nil
}

func (t Target) String() string { return t.OS + "_" + t.Arch }

// WriteCLI compiles the programs that run on a user's machine, and returns the name of their archive in dist.
func WriteCLI(dist string, t Target) (string, error) {
	dir := filepath.Join(dist, t.String())
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir+string(filepath.Separator), "./cmd/tfgate", "./cmd/terraform-provider-custom")
	build.Dir, build.Env = tools.Root(), append(os.Environ(), "GOOS="+t.OS, "GOARCH="+t.Arch)
	if text, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building for %s: %w\n%s", t, err, text)
	}
	name := "tfgate_" + t.String() + ".tar.gz"
	return name, writeArchive(filepath.Join(dist, name), []member{
		{"LICENSE", filepath.Join(tools.Root(), "LICENSE"), 0o644},
		{"terraform-provider-custom", filepath.Join(dir, "terraform-provider-custom"), 0o755},
		{"tfgate", filepath.Join(dir, "tfgate"), 0o755},
	})
}
