// Package install puts a provider where Terraform and OpenTofu find it with no registry and no configuration.
package install

import (
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
)

// DefaultMirror returns a folder that both CLIs search by themselves.
func DefaultMirror() (string, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	usual := filepath.Join(home, ".terraform.d")
	if _, err := os.Stat(usual); err == nil || os.Getenv("XDG_CONFIG_HOME") == "" {
		return filepath.Join(usual, "plugins"), nil
	}
	// Once ~/.terraform.d exists, OpenTofu stops reading its settings and credentials from XDG_CONFIG_HOME.
	switch data := os.Getenv("XDG_DATA_HOME"); {
	case runtime.GOOS == "darwin":
		return filepath.Join(home, "Library", "Application Support", "io.terraform", "plugins"), nil
	case filepath.IsAbs(data):
		return filepath.Join(data, "terraform", "plugins"), nil
	}
	return filepath.Join(home, ".local", "share", "terraform", "plugins"), nil
}

// Copy makes binary the provider at address in a filesystem mirror. A copy that is running is not disturbed.
func Copy(binary, mirror, address, version string) error {
	dir := filepath.Join(mirror, filepath.FromSlash(address), version, runtime.GOOS+"_"+runtime.GOARCH)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	from, err := os.Open(binary)
	if err != nil {
		return err
	}
	defer from.Close()
	// Beside the package, not in it, where the CLI would count it in the checksum.
	to, err := os.CreateTemp(filepath.Dir(dir), ".installing-")
	if err != nil {
		return err
	}
	defer os.Remove(to.Name())
	_, err = io.Copy(to, from)
	if err := errors.Join(err, to.Chmod(0o755), to.Close()); err != nil {
		return err
	}
	return os.Rename(to.Name(), filepath.Join(dir, "terraform-provider-"+path.Base(address)+"_v"+version))
}
