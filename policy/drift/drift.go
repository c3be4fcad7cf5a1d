// Package drift compares a Kubernetes object with its manifest and with what was last applied to it.
// It reads a cluster only through the function that it is given.
package drift

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	k8s "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tfgate/tfgate/policy/drift/internal/compare"
	"github.com/tfgate/tfgate/policy/drift/internal/field"
	"github.com/tfgate/tfgate/policy/drift/internal/lookup"
	"github.com/tfgate/tfgate/policy/drift/internal/owner"
	"github.com/tfgate/tfgate/policy/drift/internal/tree"
)

// Options set up a Comparer.
type Options struct {
	// Get returns the body at a path of the API server. It is asked for OpenAPI documents and autoscalers.
	Get func(ctx context.Context, path string) ([]byte, error)
	// MaxAge is how long such an answer is used for. Zero is for ever.
	MaxAge time.Duration
	// Ignore holds paths whose changes are no drift.
	Ignore []string
	// Editors are field managers that stand for people, besides the well-known ones.
	Editors []string
}

// A Comparer is safe for concurrent use.
type Comparer struct {
	cluster *lookup.Cluster
	ignore  []field.Pattern
	editors []string
}

// New returns an error for a path that can't be read.
func New(o Options) (*Comparer, error) {
	c := &Comparer{cluster: lookup.New(o.Get, o.MaxAge), editors: o.Editors}
	for _, text := range o.Ignore {
		patterns, err := field.ParsePatterns(text)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", text, err)
		}
		c.ignore = append(c.ignore, patterns...)
	}
	return c, nil
}

// A Basis is what an object was compared with.
type Basis string

// The bases, from the one that tells most. Ownership shows neither removed fields nor earlier values.
const (
	Manifest    Basis = "manifest"
	LastApplied Basis = "last-applied"
	Ownership   Basis = "ownership"
)

// A Result is the comparison of one object.
type Result struct {
	Namespace, Name string
	// Basis is empty for an object that was never applied, and has no manifest.
	Basis Basis
	// Version, if set, is the API version in which the object was written. It must be read in that one and
	// compared again; this result goes by ownership alone.
	Version string
	Fields  []Field
	// Ignored counts the drifted fields that an ignored path hid.
	Ignored int
	// Problems say what could not be taken into account.
	Problems []error

	// Patch is a JSON merge patch that puts back what can be, or nil. It holds the object's resourceVersion,
	// and may hold a Secret's values.
	Patch []byte
	// Applier is the field manager that should own what Patch writes, if one is known. ServerSide says how it applies.
	Applier    string
	ServerSide bool
}

// Compare takes the JSON of a live object, and of its manifest or nil. Both must be in kind's version.
func (c *Comparer) Compare(ctx context.Context, kind k8s.GroupVersionKind, live, manifest []byte) (Result, error) {
	o, err := compare.Open(kind, live, c.editors)
	if err != nil {
		return Result{}, err
	}
	record := o.Record()
	result := Result{Namespace: o.Namespace, Name: o.Name, Basis: LastApplied, Applier: record.Applier, ServerSide: record.ServerSide}
	if version := o.Version(record); version != kind.GroupVersion().String() && record.Exists() {
		if record.Values = nil; manifest == nil {
			result.Version = version
		}
	}
	var intent map[string]any
	switch {
	case manifest != nil:
		if intent, err = o.Intent(manifest); err != nil {
			return result, fmt.Errorf("its manifest is %w", err)
		}
		result.Basis = Manifest
	case record.Err != nil:
		result.Problems = append(result.Problems, record.Err)
		fallthrough
	case record.Values == nil:
		if result.Basis = Ownership; !record.Exists() {
			result.Basis = ""
			return result, nil
		}
	}
	settings := c.settings(ctx, o, tree.Text(intent, "metadata", "annotations", compare.IgnoreAnnotation), &result.Problems)
	outcome := o.Compare(record, intent, settings)
	result.Fields, result.Ignored, result.Patch = fields(o, outcome.Differences), outcome.Ignored, o.Patch(outcome)
	return result, nil
}

// An Update is a request to change an object.
type Update struct {
	Kind     k8s.GroupVersionKind
	Old, New []byte
	// Manager is the field manager that the request names, if it names one.
	Manager string
}

// Edits returns the applied fields that an update changes or removes, and whether it was made with a tool that
// people use by hand. The applier's own update has none.
func (c *Comparer) Edits(ctx context.Context, u Update) (edits []Field, byHand bool, err error) {
	old, err := compare.Open(u.Kind, u.Old, c.editors)
	if err != nil {
		return nil, false, err
	}
	updated, err := compare.Open(u.Kind, u.New, c.editors)
	if err != nil {
		return nil, false, err
	}
	var problems []error // none keeps an edit from being seen
	differences := compare.Edit(old, updated, u.Manager, c.settings(ctx, old, "", &problems))
	edits = fields(old, differences)
	for i := range edits {
		edits[i].Manager, edits[i].Time = cmp.Or(u.Manager, edits[i].Manager), ""
	}
	return edits, owner.IsEditor(u.Manager, c.editors) || len(edits) > 0 && differences[0].By != nil && differences[0].By.Person, nil
}

// settings takes the paths to ignore from the manifest's annotation as well as the live one.
func (c *Comparer) settings(ctx context.Context, o *compare.Object, manifestIgnores string, problems *[]error) compare.Settings {
	s := compare.Settings{Ignore: c.ignore, Schema: c.cluster.Schema(ctx, o.Kind), Autoscaled: func() bool {
		scaled, err := c.cluster.Autoscaled(ctx, o.Kind.GroupKind(), o.Namespace, o.Name)
		if err != nil {
			*problems = append(*problems, fmt.Errorf("whether an autoscaler owns its replicas is not known: %w", err))
		}
		return scaled
	}}
	for _, text := range slices.Compact([]string{o.Annotations[compare.IgnoreAnnotation], manifestIgnores}) {
		patterns, err := field.ParsePatterns(text)
		if err != nil {
			*problems = append(*problems, fmt.Errorf("annotation %s: %w", compare.IgnoreAnnotation, err))
		}
		s.Ignore = append(slices.Clip(s.Ignore), patterns...)
	}
	return s
}
