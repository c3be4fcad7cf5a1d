// Package scratch keeps files in the folder that a pod's executor containers share. They may run at the
// same time, under different UIDs and umasks, and for months.
package scratch

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// MakeDir makes a folder with exactly a mode, unless it exists.
func MakeDir(dir string, mode fs.FileMode) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	// The folder gets its mode before its name, or another UID could find it closed.
	made, err := os.MkdirTemp(filepath.Dir(dir), ".new-")
	if err != nil {
		return err
	}
	if err = os.Chmod(made, mode); err == nil {
		err = os.Rename(made, dir)
	}
	if err != nil {
		_ = os.Remove(made)
		if info, statErr := os.Stat(dir); statErr == nil && info.IsDir() {
			return nil
		}
	}
	return err
}

// Replace writes a file so that a reader sees all of the old content or all of the new.
func Replace(path string, content io.Reader, mode fs.FileMode) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".new-")
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Chmod(mode), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

// maxRecords bounds a ledger.
const maxRecords = 1024

// A Ledger is a folder of records, by key.
type Ledger[T any] struct{ Dir string }

func (l Ledger[T]) path(key string) string {
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(l.Dir, hex.EncodeToString(sum[:16]))
}

// Get returns a record, or the zero T if there is none.
func (l Ledger[T]) Get(key string) (record T, err error) {
	text, err := os.ReadFile(l.path(key))
	if errors.Is(err, fs.ErrNotExist) {
		return record, nil
	}
	if err == nil && json.Unmarshal(text, &record) != nil { // the decoder's error could quote a secret
		err = fmt.Errorf("%s is damaged", l.path(key))
	}
	return record, err
}

// Update changes a record, with no other update in between.
func (l Ledger[T]) Update(key string, change func(*T)) error {
	if err := MakeDir(l.Dir, 0o777); err != nil {
		return err
	}
	lock, err := lockFolder(filepath.Dir(l.Dir), syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer lock.Close()
	record, err := l.Get(key)
	if err != nil {
		return err
	}
	change(&record)
	text, err := json.Marshal(record)
	if err != nil {
		return err
	}
	Prune(l.Dir, maxRecords)
	return Replace(l.path(key), bytes.NewReader(text), 0o644)
}

// Prune makes room in a folder that is to hold at most so many files. Those written longest ago go first.
func Prune(dir string, most int) {
	entries, _ := os.ReadDir(dir)
	if len(entries) < most {
		return
	}
	written := map[string]time.Time{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			written[entry.Name()] = info.ModTime()
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return written[a.Name()].Compare(written[b.Name()]) })
	for _, entry := range entries[:len(entries)-most*7/8] {
		_ = os.Remove(filepath.Join(dir, entry.Name()))
	}
}

// lockFolder holds a lock until the file is closed. A folder serves, since it needs no owner to create it.
func lockFolder(dir string, how int) (*os.File, error) {
	lock, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Flock(int(lock.Fd()), how)
	}
	if err != nil {
		lock.Close()
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	}
	return lock, nil
}
