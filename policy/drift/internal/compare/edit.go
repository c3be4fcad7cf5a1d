package compare

import (
	"maps"
	"slices"
	"strings"

	"github.com/tfgate/tfgate/policy/drift/internal/field"
	"github.com/tfgate/tfgate/policy/drift/internal/owner"
	"github.com/tfgate/tfgate/policy/drift/internal/tree"
)

// Edit returns the applied fields that an update changes or removes. manager is the one that the request names, if any.
// Here both versions are at hand, so ownership gives values as well.
func Edit(old, updated *Object, manager string, s Settings) []Difference {
	r := old.Record()
	if !r.Exists() || old.DeletionTimestamp != "" {
		return nil
	}
	writer := writerOf(old, updated, manager)
	if isApply(old, updated, r, manager, writer) {
		return nil
	}
	version := old.Kind.GroupVersion().String()
	var lost []Difference
	if e := old.find(r.made); r.Values == nil || old.Version(r) != version {
		old.creditStringData(r)
		r.Values = old.owned(r, s.Schema)
		if now := updated.find(r.made); e != nil && e.APIVersion != version {
			lost = lostFields(nil, e.Fields(), fieldsOf(now), old.live())
		}
	}
	before := map[string]any{}
	for _, d := range old.Compare(r, nil, s).Differences {
		before[d.Path.String()] = d.Live
	}
	edits := slices.DeleteFunc(updated.Compare(r, nil, s).Differences, func(d Difference) bool {
		was, drifted := before[d.Path.String()]
		return drifted && tree.Equal(was, d.Live) || d.Change == Added && d.Path.AtomicAt() < 0
	})
	for _, d := range lost {
		if !slices.ContainsFunc(s.Ignore, func(p field.Pattern) bool { return p.Covers(d.Path) }) {
			edits = append(edits, d)
		}
	}
	// Without these the next edit would go unseen. Their values stay out: the first holds the whole object.
	for _, name := range []string{LastApplied, IgnoreAnnotation} {
		d := Difference{Path: field.Names("metadata", "annotations", name), Change: Changed}
		switch was, now := old.Annotations[name], updated.Annotations[name]; {
		case was == now, was == "" && name == LastApplied:
			continue
		case now == "":
			d.Change = Removed
		case was == "":
			d.Change = Added
		}
		edits = append(edits, d)
	}
	for i := range edits {
		edits[i].By = writer
	}
	return edits
}

// writerOf returns the entry of whoever sent an update, or nil if it names no manager and only removes fields.
func writerOf(old, updated *Object, manager string) *owner.Entry {
	return updated.find(func(e *owner.Entry) bool {
		if manager != "" && e.Manager != manager {
			return false
		}
		was := old.find(func(o *owner.Entry) bool {
			return o.Manager == e.Manager && o.Operation == e.Operation && o.Subresource == e.Subresource && o.APIVersion == e.APIVersion
		})
		return was == nil || was.Time != e.Time || hasMore(e.Fields(), was.Fields())
	})
}

func hasMore(now, was *owner.Set) bool {
	for id, part := range now.Parts {
		if was.Part(id) == nil || hasMore(part, was.Part(id)) {
			return true
		}
	}
	return false
}

// isApply reports whether an update is the applier's own, or a new apply by a tool that takes its place.
func isApply(old, updated *Object, r Record, manager string, writer *owner.Entry) bool {
	byHand := writer != nil && writer.Person && writer.Manager != "kubectl" // plain kubectl is `apply set-last-applied`
	switch now := updated.Annotations[LastApplied]; {
	case manager != "" && owner.Tool(manager) == owner.Tool(r.Applier) && (r.sole || r.Values == nil):
		return true
	case now != "" && now != old.Annotations[LastApplied]:
		return updated.Record().Values != nil && !byHand
	case writer != nil:
		return r.made(writer) || owner.IsDeployer(writer.Manager) && !writer.Person
	}
	// Helm and Terraform's provider name no manager, and a removal leaves no trace of one.
	return manager == "" && r.Values == nil && !r.ServerSide
}

func fieldsOf(e *owner.Entry) *owner.Set {
	if e == nil {
		return nil
	}
	return e.Fields()
}

// lostFields returns the fields that an applier loses and that have another name in this API version.
func lostFields(names []string, was, now *owner.Set, live any) (lost []Difference) {
	if was.Parts == nil && now == nil && live == nil {
		return []Difference{{Path: field.Names(names...), Change: Changed}}
	}
	for _, id := range slices.Sorted(maps.Keys(was.Parts)) {
		if name, ok := strings.CutPrefix(id, "f:"); ok {
			lost = append(lost, lostFields(append(slices.Clip(names), name), was.Parts[id], now.Part(id), tree.At(live, name))...)
		}
	}
	return lost
}

// Hides reports whether a field's values must not be shown. In a Secret, annotations can hold copies of the data.
func (o *Object) Hides(path field.Path) bool {
	return o.isSecret() && !path.Under("metadata", "labels") && !path.Is("type") && !path.Is("immutable")
}
