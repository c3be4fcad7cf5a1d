// Package value treats the CLI's values as JSON. JSON has no sets, maps or typed nulls, so whatever comes
// back from a handler unchanged keeps the type that the configuration gave it.
package value

import (
	"math/big"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Null is the null of no type, which is what a configuration's literal null is.
var Null = tftypes.NewValue(tftypes.DynamicPseudoType, nil)

// Unknown is a value that only the apply will tell.
var Unknown = tftypes.NewValue(tftypes.DynamicPseudoType, tftypes.UnknownValue)

// A Map holds the members of an object or a map.
type Map map[string]tftypes.Value

// Get returns a member, or Null if there is none.
func (m Map) Get(name string) tftypes.Value {
	if v, ok := m[name]; ok {
		return v
	}
	return Null
}

// Object returns the members as an object.
func (m Map) Object() tftypes.Value {
	types := make(map[string]tftypes.Type, len(m))
	for name, v := range m {
		types[name] = v.Type()
	}
	if m == nil {
		m = Map{}
	}
	return tftypes.NewValue(tftypes.Object{AttributeTypes: types}, map[string]tftypes.Value(m))
}

func tuple(items []tftypes.Value) tftypes.Value {
	types := make([]tftypes.Type, len(items))
	for i, v := range items {
		types[i] = v.Type()
	}
	return tftypes.NewValue(tftypes.Tuple{ElementTypes: types}, append([]tftypes.Value{}, items...))
}

func present(v tftypes.Value) bool { return v.IsKnown() && !v.IsNull() }

// Members returns the content of an object or a map. The caller must not change it.
func Members(v tftypes.Value) (Map, bool) {
	var members map[string]tftypes.Value
	switch v.Type().(type) {
	case tftypes.Object, tftypes.Map:
		ok := present(v) && v.As(&members) == nil
		return members, ok
	}
	return nil, false
}

// Items returns the content of a tuple, a list or a set. The caller must not change it.
func Items(v tftypes.Value) ([]tftypes.Value, bool) {
	var items []tftypes.Value
	switch v.Type().(type) {
	case tftypes.Tuple, tftypes.List, tftypes.Set:
		ok := present(v) && v.As(&items) == nil
		return items, ok
	}
	return nil, false
}

// Text returns the content of a string.
func Text(v tftypes.Value) (string, bool) {
	var text string
	ok := present(v) && tftypes.String.Equal(v.Type()) && v.As(&text) == nil
	return text, ok
}

// String returns text as a value.
func String(text string) tftypes.Value { return tftypes.NewValue(tftypes.String, text) }

func number(v tftypes.Value) (*big.Float, bool) {
	n := new(big.Float)
	ok := present(v) && tftypes.Number.Equal(v.Type()) && v.As(&n) == nil
	return n, ok
}

// digits is how the CLI writes a number to its state. Two numbers are equal when these are.
func digits(n *big.Float) string {
	switch {
	case n.Sign() == 0:
		return "0"
	case n.IsInt():
		whole, _ := n.Int(nil)
		return whole.String()
	}
	return n.Text('f', -1)
}

func isSet(v tftypes.Value) bool {
	_, ok := v.Type().(tftypes.Set)
	return ok
}

// leaves calls visit with everything in v that is not a collection.
func leaves(v tftypes.Value, visit func(tftypes.Value)) {
	if members, ok := Members(v); ok {
		for _, member := range members {
			leaves(member, visit)
		}
	} else if items, ok := Items(v); ok {
		for _, item := range items {
			leaves(item, visit)
		}
	} else {
		visit(v)
	}
}

// Texts returns the strings and the numbers in the values, without the names of members.
func Texts(values ...tftypes.Value) []string {
	var texts []string
	for _, v := range values {
		leaves(v, func(leaf tftypes.Value) {
			if text, ok := Text(leaf); ok {
				texts = append(texts, text)
			} else if n, ok := number(leaf); ok {
				texts = append(texts, digits(n))
			}
		})
	}
	return texts
}

// Finite reports whether v is free of infinities, which JSON can't hold.
func Finite(v tftypes.Value) bool {
	finite := true
	leaves(v, func(leaf tftypes.Value) {
		if n, ok := number(leaf); ok && n.IsInf() {
			finite = false
		}
	})
	return finite
}
