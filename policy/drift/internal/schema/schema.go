// Package schema says what an API server does with each field: how it tells a list's items apart, and what it
// drops, rewrites or fills in. A nil Node stands for a field that the server does not describe.
package schema

import (
	"encoding/json"
	"fmt"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	k8s "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tfgate/tfgate/policy/drift/internal/tree"
)

// A Node is the part of an OpenAPI v3 schema that bears on comparing.
type Node struct {
	Ref         string           `json:"$ref"`
	AllOf       []*Node          `json:"allOf"`
	Properties  map[string]*Node `json:"properties"`
	Additional  additional       `json:"additionalProperties"`
	Items       *Node            `json:"items"`
	Default     json.RawMessage  `json:"default"`
	ListType    string           `json:"x-kubernetes-list-type"`
	ListKeys    []string         `json:"x-kubernetes-list-map-keys"`
	MergeKey    string           `json:"x-kubernetes-patch-merge-key"`
	MapType     string           `json:"x-kubernetes-map-type"`
	IntOrString bool             `json:"x-kubernetes-int-or-string"`
	Open        bool             `json:"x-kubernetes-preserve-unknown-fields"`
	Kinds       []struct {
		Group   string `json:"group"`
		Version string `json:"version"`
		Kind    string `json:"kind"`
	} `json:"x-kubernetes-group-version-kind"`

	name   string // of the Go type, where the node is one
	target *Node  // what Ref leads to
	scales bool   // the node is a kind, and some kind of its API group has a scale
}

// additional is a schema, or a boolean in its place.
type additional struct{ *Node }

func (a *additional) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	a.Node = &Node{}
	if in.PeekKind() == '{' {
		return jsonv2.UnmarshalDecode(in, a.Node)
	}
	return in.SkipValue()
}

// Parse reads the OpenAPI v3 document of one group and version.
func Parse(document []byte) (map[k8s.GroupVersionKind]*Node, error) {
	var top struct {
		Components struct {
			Schemas map[string]*Node `json:"schemas"`
		} `json:"components"`
	}
	if err := jsonv2.Unmarshal(document, &top); err != nil {
		return nil, fmt.Errorf("not an OpenAPI document: %w", err)
	}
	kinds := map[k8s.GroupVersionKind]*Node{}
	for _, n := range top.Components.Schemas {
		if n == nil {
			continue
		}
		n.link(top.Components.Schemas)
		for _, kind := range n.Kinds {
			kinds[k8s.GroupVersionKind(kind)] = n
		}
	}
	for _, n := range kinds {
		n.scales = kinds[k8s.GroupVersionKind{Group: "autoscaling", Version: "v1", Kind: "Scale"}] != nil
	}
	return kinds, nil
}

// MayScale reports whether a kind may have a scale subresource.
func (n *Node) MayScale() bool { return n != nil && n.scales }

func (n *Node) link(named map[string]*Node) {
	if n == nil {
		return
	}
	if len(n.AllOf) == 1 && n.AllOf[0] != nil && n.Ref == "" {
		n.Ref = n.AllOf[0].Ref
	}
	if n.target = named[strings.TrimPrefix(n.Ref, "#/components/schemas/")]; n.target != nil {
		n.target.name = n.Ref[strings.LastIndexByte(n.Ref, '.')+1:]
	}
	n.Items.link(named)
	n.Additional.link(named)
	for _, property := range n.Properties {
		property.link(named)
	}
}

var undescribed Node

func (n *Node) resolved() *Node {
	switch {
	case n == nil:
		return &undescribed
	case n.target != nil:
		return n.target
	}
	return n
}

// Member returns the schema of a map's member.
func (n *Node) Member(name string) *Node {
	if member, ok := n.resolved().Properties[name]; ok {
		return member
	}
	return n.resolved().Additional.Node
}

// Item returns the schema of a list's items.
func (n *Node) Item() *Node { return n.resolved().Items }

// Prunes reports whether the server throws a member away, as one that it does not know.
func (n *Node) Prunes(name string) bool {
	r := n.resolved()
	return len(r.Properties) > 0 && !r.Open && n.Member(name) == nil
}

// IsDictionary reports whether a map's keys are the user's own, as with labels.
func (n *Node) IsDictionary() bool { return n.resolved().Additional.Node != nil }

// IsAtomicMap reports whether a map has one owner for all its members.
func (n *Node) IsAtomicMap() bool {
	return n != nil && (n.MapType == "atomic" || n.MapType == "" && n.resolved().MapType == "atomic")
}

// IsSet reports whether a list is of unique values in no order.
func (n *Node) IsSet() bool { return n.resolved().ListType == "set" }

// Keys returns the members that tell a list's items apart, or nil.
func (n *Node) Keys() []string {
	r := n.resolved()
	if r.ListType == "" && r.MergeKey != "" {
		return []string{r.MergeKey}
	}
	return r.ListKeys
}

// IsQuantity reports whether 0.5 and "500m" mean the same in a field. A CRD has only int-or-string to say so with.
func (n *Node) IsQuantity() bool { return n.resolved().name == "Quantity" || n.resolved().IntOrString }

// Declared returns the default that the schema gives a field, or nil.
func (n *Node) Declared() any {
	if n == nil || n.Default == nil {
		return nil
	}
	value, _ := tree.Decode(n.Default) // it was read as JSON
	return value
}
