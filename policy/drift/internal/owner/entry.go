// Package owner reads managedFields: who wrote each field of an object, and whether that was a person, the tool
// that applies the object, or some other program.
package owner

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tfgate/tfgate/policy/drift/internal/field"
	"github.com/tfgate/tfgate/policy/drift/internal/tree"
)

// An Entry is one item of metadata.managedFields.
type Entry struct {
	Manager     string          `json:"manager"`
	Operation   string          `json:"operation"`
	Subresource string          `json:"subresource"`
	APIVersion  string          `json:"apiVersion"`
	Time        string          `json:"time"`
	FieldsV1    json.RawMessage `json:"fieldsV1"`

	// Person is set for a tool with which people change objects by hand.
	Person bool `json:"-"`
	fields *Set
}

// IsApply reports whether the entry is from server-side apply.
func (e *Entry) IsApply() bool { return e.Operation == "Apply" }

// Fields returns what the entry owns. Most objects are compared without it, so it is read on demand.
func (e *Entry) Fields() *Set {
	if e.fields == nil {
		value, _ := tree.Decode(e.FieldsV1) // an entry with no fields owns nothing
		e.fields = newSet(value)
	}
	return e.fields
}

// A Set is a tree of fields. A nil Set is empty.
type Set struct {
	// Self is set when the field itself is owned, and not only some beneath it.
	Self bool
	// Parts are keyed by field.Step.ID.
	Parts map[string]*Set
}

func newSet(value any) *Set {
	members, _ := value.(map[string]any)
	s := &Set{Self: len(members) == 0}
	for id, part := range members {
		if id == "." {
			s.Self = true
			continue
		}
		if strings.HasPrefix(id, "k:") || strings.HasPrefix(id, "v:") { // the server escapes other characters than tree does
			if key, err := tree.Decode([]byte(id[2:])); err == nil {
				id = id[:2] + tree.Encode(key)
			}
		}
		if s.Parts == nil {
			s.Parts = make(map[string]*Set, len(members))
		}
		s.Parts[id] = newSet(part)
	}
	return s
}

// Part returns the fields beneath one step.
func (s *Set) Part(id string) *Set {
	if s == nil {
		return nil
	}
	return s.Parts[id]
}

// At returns the fields at and beneath a path. The owner of an atomic value owns all that is in it.
func (s *Set) At(path field.Path) *Set {
	for _, step := range path {
		if s == nil || step.Atomic && s.Self && s.Parts == nil {
			break
		}
		s = s.Part(step.ID())
	}
	return s
}

// Has reports whether a field is owned.
func (s *Set) Has(path field.Path) bool {
	at := s.At(path)
	return at != nil && at.Self
}

// Count returns the number of fields with nothing beneath them.
func (s *Set) Count() int { return s.CountOutside(nil) }

// CountOutside is Count for the fields that another set lacks.
func (s *Set) CountOutside(other *Set) int {
	count := 0
	for id, part := range s.Parts {
		if part.Parts == nil && other.Part(id) == nil {
			count++
		}
		count += part.CountOutside(other.Part(id))
	}
	return count
}

// Union returns the fields that are in either set. It shares parts with them.
func (s *Set) Union(other *Set) *Set {
	if s == nil || other == nil {
		return cmp.Or(s, other)
	}
	both := &Set{Self: s.Self || other.Self, Parts: maps.Clone(s.Parts)}
	if s.Parts == nil {
		both.Parts = other.Parts
		return both
	}
	for id, part := range other.Parts {
		both.Parts[id] = s.Parts[id].Union(part)
	}
	return both
}

// Keys returns the members by which the set names a list's items, and whether it names them by value instead.
func (s *Set) Keys() (keys []string, byValue bool) {
	if s == nil {
		return nil, false
	}
	for id := range s.Parts {
		if text, keyed := strings.CutPrefix(id, "k:"); keyed {
			value, _ := tree.Decode([]byte(text)) // one that does not decode has no keys
			members, _ := value.(map[string]any)
			keys = slices.AppendSeq(keys, maps.Keys(members))
		}
		byValue = byValue || strings.HasPrefix(id, "v:")
	}
	slices.Sort(keys)
	return slices.Compact(keys), byValue
}
