package store

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// maxAttached bounds the files in one folder that is attached to a package.
const maxAttached = 1024

// Attach writes a file that was derived from a package, into a folder just below the package's own. It goes when the package does.
func (s *Store) Attach(path string, content io.Reader) error {
	dir := filepath.Dir(path)
	if entries, _ := os.ReadDir(dir); len(entries) >= maxAttached { // what is still wanted is made again
		_ = os.RemoveAll(dir)
	}
	if err := os.Mkdir(dir, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return s.replace(path, content)
}

// replace writes a file in one step.
func (s *Store) replace(path string, content io.Reader) error {
	temp, err := os.OpenFile(s.scrapName(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = io.Copy(temp, content)
	if err := errors.Join(err, temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}
