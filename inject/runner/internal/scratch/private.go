package scratch

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// PrivatePrefix starts the name of each call's own folder.
const PrivatePrefix = "call-"

// A Private is a folder that only this UID can read, made when it is first needed. It is locked while in use.
type Private struct {
	Dir  string
	lock *os.File
}

// Path returns the path of a file in the folder.
func (p *Private) Path(name string) (string, error) {
	if p.lock == nil {
		if err := p.create(); err != nil {
			return "", fmt.Errorf("making a scratch folder: %w", err)
		}
	}
	return filepath.Join(p.Dir, name), nil
}

func (p *Private) create() error {
	parent := filepath.Dir(p.Dir)
	turn, err := lockFolder(parent, syscall.LOCK_EX) // so that no sweep finds the folder before it is locked
	if err != nil {
		return err
	}
	defer turn.Close()
	sweep(parent)
	if err := os.Mkdir(p.Dir, 0o700); err != nil {
		return err
	}
	p.lock, err = lockFolder(p.Dir, syscall.LOCK_EX)
	return err
}

// sweep removes the folders of calls that were killed with no supervisor above them. They can hold plans.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), PrivatePrefix) {
			continue
		}
		dir := filepath.Join(parent, entry.Name())
		if lock, err := lockFolder(dir, syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			_ = os.RemoveAll(dir)
			lock.Close()
		}
	}
}

// Remove deletes the folder.
func (p *Private) Remove() {
	if p.lock != nil {
		_ = os.RemoveAll(p.Dir) // what a hook made undeletable goes with the pod
		p.lock.Close()
		p.lock = nil
	}
}
