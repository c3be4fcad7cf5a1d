package compare

import (
	"slices"

	"github.com/tfgate/tfgate/policy/drift/internal/field"
	"github.com/tfgate/tfgate/policy/drift/internal/tree"
)

// fixable reports whether it is known what to put back. Applying a manifest's news is no part of a fix.
func (d Difference) fixable() bool { return d.Change != Unapplied && d.Change != Edited }

// Patch returns a JSON merge patch that puts the fixable fields back, or nil if there are none. The server refuses
// it if the object has changed since it was read.
func (o *Object) Patch(outcome Outcome) []byte {
	fixable := slices.DeleteFunc(slices.Clone(outcome.Differences), func(d Difference) bool { return !d.fixable() })
	if len(fixable) == 0 {
		return nil
	}
	fixed := tree.Clone(o.live())
	for _, l := range outcome.leftovers {
		if slices.ContainsFunc(fixable, func(d Difference) bool { return d.Path.Within(l.path[:l.scope]) }) {
			fixed = put(fixed, l.path, nil)
		}
	}
	for _, d := range fixable {
		value := d.Applied
		if value == nil {
			value = d.Manifest
		}
		fixed = put(fixed, d.Path, tree.Clone(value))
	}
	patch := mergePatch(o.live(), settle(fixed).(map[string]any))
	return []byte(tree.Encode(put(patch, field.Names("metadata", "resourceVersion"), o.ResourceVersion)))
}

// Until settle, a list's items keep their places, which the paths go by.
type (
	deleted  struct{}
	restored struct {
		item  any
		index int
	}
)

// put sets a field, or removes it if value is nil, and returns the changed tree.
func put(in any, path field.Path, value any) any {
	if len(path) == 0 {
		return value
	}
	if in == nil && value == nil {
		return nil
	}
	step := path[0]
	if step.Kind == field.Member {
		members, ok := in.(map[string]any)
		if !ok {
			members = map[string]any{}
		}
		if members[step.Name] = put(members[step.Name], path[1:], value); members[step.Name] == nil {
			delete(members, step.Name)
		}
		return members
	}
	items, _ := in.([]any)
	switch {
	case step.Gone:
		return append(items, restored{value, step.Index})
	case step.Index >= len(items):
	case len(path) == 1 && value == nil:
		items[step.Index] = deleted{}
	default:
		items[step.Index] = put(items[step.Index], path[1:], value)
	}
	return items
}

func settle(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			before, _ := member.([]any)
			if value[name] = settle(member); len(before) > 0 && tree.IsEmpty(value[name]) {
				delete(value, name)
			}
		}
	case []any:
		items := []any{}
		for _, item := range value {
			switch item := item.(type) {
			case deleted:
			case restored:
				items = slices.Insert(items, min(item.index, len(items)), item.item)
			default:
				items = append(items, settle(item))
			}
		}
		return items
	}
	return value
}

func mergePatch(from, to map[string]any) map[string]any {
	patch := map[string]any{}
	for name := range from {
		if _, kept := to[name]; !kept {
			patch[name] = nil
		}
	}
	for name, value := range to {
		before, wasMap := from[name].(map[string]any)
		switch after, isMap := value.(map[string]any); {
		case tree.Equal(from[name], value):
		case wasMap && isMap:
			patch[name] = mergePatch(before, after)
		default:
			patch[name] = value
		}
	}
	return patch
}
