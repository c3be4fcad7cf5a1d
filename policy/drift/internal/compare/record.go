package compare

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/tfgate/tfgate/policy/drift/internal/field"
	"github.com/tfgate/tfgate/policy/drift/internal/owner"
	"github.com/tfgate/tfgate/policy/drift/internal/schema"
	"github.com/tfgate/tfgate/policy/drift/internal/tree"
)

// A Record is what an object itself shows of the last time it was applied.
type Record struct {
	// Values is the last-applied annotation, where that can be believed.
	Values map[string]any
	// Applier is the manager that applies the object, and ServerSide says how. It is empty if nothing shows one.
	Applier    string
	ServerSide bool
	// Err says that there is an annotation, and that it can't be read.
	Err error

	// sole is set for an applier that makes no other kind of change, so that a field it still owns is as it left it.
	sole bool
}

// Exists reports whether the object was applied at all.
func (r Record) Exists() bool { return r.Values != nil || r.Applier != "" }

// made reports whether an entry is the applier's, and can be believed to hold nothing but what was applied.
func (r Record) made(e *owner.Entry) bool {
	return r.sole && owner.Tool(e.Manager) == owner.Tool(r.Applier) && e.IsApply() == r.ServerSide && e.Subresource == ""
}

func recordOf(e *owner.Entry) Record {
	return Record{Applier: e.Manager, ServerSide: e.IsApply(), sole: true}
}

// Record works out who applies the object, and what they last sent.
func (o *Object) Record() Record {
	values, err := o.annotation()
	applied := cmp.Or(
		o.largest(func(e *owner.Entry) bool {
			return e.IsApply() && (owner.IsDeployer(e.Manager) || isServerSide(e) && !e.Person)
		}),
		o.largest(func(e *owner.Entry) bool { return e.IsApply() && !e.Person }))
	writer, clientSide := o.find(wroteAnnotation), o.find(isClientSide)
	if values == nil || clientSide != nil && clientSide.Person {
		r := o.recordByOwnership(applied)
		r.Err = err
		return r
	}
	// Helm 3, or a provider of Terraform's, adopts an object and leaves kubectl's annotation behind.
	heir := o.largest(func(e *owner.Entry) bool {
		return writer != nil && writer == clientSide && e.Time > writer.Time && !e.IsApply() && owner.IsDeployer(e.Manager) && isWhole(e)
	})
	switch {
	case applied != nil && applied.Manager == "kubectl" && (clientSide == nil || applied.Time >= clientSide.Time) && (writer == nil || !writer.Person):
		// The server keeps the annotation up to date for kubectl's server-side apply, and for no other.
		r := recordOf(applied)
		r.Values = values
		return r
	case applied != nil && applied != writer && owner.IsDeployer(applied.Manager) && (writer == nil || applied.Time >= writer.Time && isWhole(applied)):
		return recordOf(applied)
	case heir != nil:
		return recordOf(heir)
	case writer == nil:
		return Record{Values: values}
	case writer.Person && writer.Manager != "kubectl" && clientSide != nil:
		// `kubectl replace` and `edit --save-config` write the edited object into the annotation.
		return recordOf(clientSide)
	case writer.Person:
		return Record{Values: values}
	}
	sole := writer.Manager == owner.ClientSide || strings.HasPrefix(writer.Manager, "argocd-")
	return Record{Values: values, Applier: writer.Manager, ServerSide: writer.IsApply(), sole: sole}
}

// isWhole tells a tool that has taken an object over from one that only labels or annotates it.
func isWhole(e *owner.Entry) bool {
	return e.Fields().Count() > 0 && (len(e.Fields().Parts) > 1 || e.Fields().Part("f:metadata") == nil)
}

// annotation returns nil for one that describes another object: controllers copy annotations to what they make.
func (o *Object) annotation() (map[string]any, error) {
	text := o.Annotations[LastApplied]
	if text == "" {
		return nil, nil
	}
	values, err := o.Intent([]byte(text))
	if err != nil {
		return nil, errors.New("its annotation " + LastApplied + " is not a JSON object; apply it again, or give its manifest with -f")
	}
	other := func(have string, names ...string) bool {
		text := tree.Text(values, names...)
		return text != "" && have != "" && text != have
	}
	if other(o.Kind.Kind, "kind") || other(o.Name, "metadata", "name") || other(o.Namespace, "metadata", "namespace") {
		return nil, nil
	}
	return values, nil
}

func (o *Object) recordByOwnership(applied *owner.Entry) Record {
	// A controller may apply a few fields to an object that something else made.
	author := o.largest(func(e *owner.Entry) bool { return !e.Person })
	if applied != nil && (applied == author || applied.Manager == "kubectl" || owner.IsDeployer(applied.Manager)) {
		return recordOf(applied)
	}
	if deployer := o.largest(func(e *owner.Entry) bool { return owner.IsDeployer(e.Manager) && !e.Person }); deployer != nil {
		return recordOf(deployer)
	}
	if o.find(func(e *owner.Entry) bool { return !isEditOnly(e) }) == nil && slices.ContainsFunc(o.entries, tookOver) {
		// An applier that loses its last field loses its entry too. kubectl is the likeliest.
		return Record{Applier: "kubectl", ServerSide: true, sole: true}
	}
	return Record{}
}

// tookOver reports whether an entry owns content in a map that it did not make. Only server-side apply leaves the
// map itself without an owner. A role's rules are one field, and nobody creates a role without them.
func tookOver(e *owner.Entry) bool {
	for id, part := range e.Fields().Parts {
		if id != "f:metadata" && !part.Self || id == "f:rules" {
			return true
		}
	}
	return false
}

// Version returns the API version in which the object must be read to be compared with its record.
func (o *Object) Version(r Record) string {
	if version := tree.Text(r.Values, "apiVersion"); version != "" {
		return version
	}
	if e := o.find(isPerson); e != nil && e.APIVersion != "" && r.Values == nil {
		return e.APIVersion
	}
	return o.Kind.GroupVersion().String()
}

// owned returns the live values of the fields that the applier owns.
func (o *Object) owned(r Record, n *schema.Node) map[string]any {
	fields := &owner.Set{}
	for _, e := range o.entries { // one for each version of the tool, and of the API
		if r.made(e) {
			fields = fields.Union(e.Fields())
		}
	}
	values, _ := extract(fields, n, o.live()).(map[string]any)
	return values
}

// creditStringData lets an applier of a Secret's stringData own the data that the server made of it. Such an apply
// overwrites an edit, and the server still names the editor.
func (o *Object) creditStringData(r Record) {
	e := o.find(r.made)
	if !o.isSecret() || e == nil || e.Fields().Part("f:stringData") == nil {
		return
	}
	fields := e.Fields()
	if data := fields.Part("f:data"); data == nil || data.Parts == nil {
		fields.Parts["f:data"] = &owner.Set{Parts: map[string]*owner.Set{}}
	}
	for id, part := range fields.Part("f:stringData").Parts {
		name := strings.TrimPrefix(id, "f:")
		if tree.At(o.live(), "data", name) != nil && o.find(func(other *owner.Entry) bool {
			return other.Time >= e.Time && other.Fields().Has(field.Names("data", name))
		}) == nil {
			fields.Part("f:data").Parts[id] = part
		}
	}
}

func extract(s *owner.Set, n *schema.Node, value any) any {
	if s == nil {
		return nil
	}
	switch value := value.(type) {
	case map[string]any:
		if s.Parts == nil && n.IsAtomicMap() {
			return value
		}
		members := map[string]any{}
		for name, member := range value {
			if part := extract(s.Part("f:"+name), n.Member(name), member); part != nil {
				members[name] = part
			}
		}
		return members
	case []any:
		keys, byValue := s.Keys()
		if keys == nil && !byValue && n.Keys() == nil && !n.IsSet() {
			return value
		}
		items := []any{}
		for _, item := range value {
			step := identify(n, keys, item)
			if part := extract(s.Part(step.ID()), n.Item(), item); part != nil {
				if members, ok := part.(map[string]any); ok {
					for name, key := range step.Key {
						members[name] = key
					}
				}
				items = append(items, part)
			}
		}
		return items
	}
	return value
}
