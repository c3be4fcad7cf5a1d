// Package exports carries the variables that hooks write to $TFGATE_ENV on to the CLI and to later hooks.
//
// Every later call in the pod gets them, and the nearest export of a name wins: the call's own, then the
// latest for its folder, then the latest in the pod. A long-lived executor runs many workspaces, each with
// its own credentials, so there a call's exports stay with its folder.
package exports

import (
	"fmt"
	"maps"
	"path/filepath"

	"github.com/tfgate/tfgate/inject/runner/internal/scratch"
)

// Vars are values by name.
type Vars = map[string]string

// A record holds bytes, since JSON would alter a string that isn't UTF-8.
type record map[string][]byte

const podKey = ""

// A Set is the exports as one call sees them.
type Set struct {
	ledger scratch.Ledger[record]
	keys   []string
	vars   Vars
}

// Load reads the exports for a call in dir. With no dir, what is added belongs to no folder.
func Load(runDir, dir string) (*Set, error) {
	s := &Set{ledger: scratch.Ledger[record]{Dir: filepath.Join(runDir, "exports")}, keys: []string{podKey}, vars: Vars{}}
	if dir != "" {
		s.keys = append(s.keys, dir)
	}
	for _, key := range s.keys {
		saved, err := s.ledger.Get(key)
		if err != nil {
			return nil, fmt.Errorf("reading what hooks exported: %w", err)
		}
		for name, value := range saved {
			s.vars[name] = string(value)
		}
	}
	return s, nil
}

// KeepToFolder keeps what is added from now on from the calls in other folders.
func (s *Set) KeepToFolder() { s.keys = s.keys[len(s.keys)-1:] }

// Vars returns the variables. The caller must not change them.
func (s *Set) Vars() Vars { return s.vars }

// Add exports variables.
func (s *Set) Add(vars Vars) error {
	if len(vars) == 0 {
		return nil
	}
	all := maps.Clone(s.vars)
	maps.Copy(all, vars)
	size := 0
	for name, value := range all {
		size += len(name) + len(value)
	}
	if size > MaxBytes { // or no later program in the pod could start
		return fmt.Errorf("the pod's exports would be over the limit of %d KiB; pass large values in files", MaxBytes>>10)
	}
	for _, key := range s.keys {
		err := s.ledger.Update(key, func(saved *record) {
			if *saved == nil {
				*saved = record{}
			}
			for name, value := range vars {
				(*saved)[name] = []byte(value)
			}
		})
		if err != nil {
			return fmt.Errorf("saving them: %w", err)
		}
	}
	s.vars = all
	return nil
}
