package tools

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
)

// Race reports whether the programs that tests start are to have the race detector.
func Race() bool { return os.Getenv("TFGATE_RACE") != "" }

// Build compiles one of the project's commands, such as "tfgate-runner", into dir, and returns its path.
func Build(dir, command string) (string, error) { return BuildPackage(dir, "./cmd/"+command) }

// BuildPackage is Build for any of the project's programs.
//
// Go's cache holds no linked programs, but go build leaves alone one that is up to date. So all
// packages of tests build into one folder, and take a copy.
func BuildPackage(dir, pkg string) (string, error) {
	shared, race, cgo, link := filepath.Join(Root(), "dist", "test-programs"), "-race=false", "CGO_ENABLED=0", "-ldflags=-s -w"
	if Race() {
		shared, race, cgo = shared+"-race", "-race", "CGO_ENABLED=1"
		if runtime.GOOS == "linux" { // the detector needs a C library, and the image has none
			link += " -linkmode=external -extldflags=-static"
		}
	}
	for _, folder := range []string{shared, dir} {
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return "", err
		}
	}
	built, out := filepath.Join(shared, filepath.Base(pkg)), filepath.Join(dir, filepath.Base(pkg))
	lock := flock.New(built + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	build := exec.Command("go", "build", race, link, "-o", built, pkg)
	build.Dir, build.Env = Root(), append(os.Environ(), cgo, Brief)
	// If this process wrote the copy, a child forked meanwhile would hold it open, and it could not be run.
	for _, cmd := range []*exec.Cmd{build, exec.Command("cp", "-f", built, out)} {
		if text, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("building %s: %w\n%s", pkg, err, text)
		}
	}
	return out, nil
}
