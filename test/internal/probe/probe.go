// Package probe builds a real provider that tells tests which process served each call, and with what configuration.
package probe

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/tfgate/tfgate/test/internal/registry"
	"github.com/tfgate/tfgate/test/internal/tools"
)

// Archive returns the provider's package under a name, on which its behaviour depends: see ./provider.
func Archive(name string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "tfgate-probe")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir, "./test/internal/probe/provider")
	cmd.Dir, cmd.Env = tools.Root(), append(os.Environ(), "CGO_ENABLED=0")
	if text, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building the probe: %w\n%s", err, text)
	}
	program, err := os.ReadFile(filepath.Join(dir, "provider"))
	return registry.Zip(map[string]string{"terraform-provider-" + name + "_v1.0.0": string(program)}), err
}
