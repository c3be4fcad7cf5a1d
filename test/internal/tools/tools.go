// Package tools finds the real programs that tests run. test/tools/install puts them in place.
package tools

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Brief is a variable for a Go program that runs for a moment. It spends memory to save the tests' time.
const Brief = "GOGC=800"

// Dir returns the folder of the installed tools.
func Dir() string {
	if dir := os.Getenv("TFGATE_TOOLS"); dir != "" {
		return dir
	}
	cache := os.Getenv("XDG_CACHE_HOME")
	if cache == "" {
		cache = filepath.Join(os.Getenv("HOME"), ".cache")
	}
	return filepath.Join(cache, "tfgate", "tools")
}

// root is found at start, before a test can change folder.
var root = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()

// Root returns the top of the checkout.
func Root() string { return root }

// Find returns the path of a program. Older Terraform releases are named terraform-1.5.7 and so on.
func Find(name string) (string, error) {
	path := filepath.Join(Dir(), "main", "bin", name)
	if strings.HasPrefix(name, "terraform-1.") {
		path = filepath.Join(Dir(), name, "bin", "terraform")
	}
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s is not installed; run `make tools`: %w", name, err)
	}
	return path, nil
}

// Path is Find for tests: a missing tool fails the test.
func Path(t testing.TB, name string) string {
	t.Helper()
	path, err := Find(name)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Plugins returns the unpacked mirror of real providers: HOST/NAMESPACE/TYPE/VERSION/OS_ARCH/BINARY,
// with registry.terraform.io as the only host.
func Plugins() string { return filepath.Join(Dir(), "main", "plugins") }
