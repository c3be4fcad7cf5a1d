package expr

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// equalityInDoubt reports whether the CLI, having converted a Retyped operand, may compare the two otherwise.
func (m *Machine) equalityInDoubt(a, b cty.Value, at hcl.Range) bool {
	switch {
	case m.Taint&Retyped == 0, !a.IsKnown(), !b.IsKnown(), a.IsNull(), b.IsNull():
		return false
	case !a.Type().IsPrimitiveType() || !b.Type().IsPrimitiveType():
		return a.Type().IsPrimitiveType() == b.Type().IsPrimitiveType()
	case a.Type() == cty.String && b.Type() == cty.String:
		return false
	}
	// A number or a bool can only become a string, so values that read differently stay unequal.
	textA, errA := m.Convert(a, cty.String, nil, at)
	textB, errB := m.Convert(b, cty.String, nil, at)
	return errA != nil || errB != nil || textA.RawEquals(textB)
}

// callInDoubt reports whether a function would tell a Retyped number or bool from the string that it may become.
func (m *Machine) callInDoubt(name string, args []cty.Value) bool {
	if m.Taint&Retyped == 0 {
		return false
	}
	switch name {
	case "contains", "index", "jsonencode", "yamlencode":
	case "format", "formatlist":
		if !args[0].IsKnown() || args[0].IsNull() || !strings.Contains(args[0].AsString(), "#") {
			return false
		}
	default:
		return false
	}
	return slices.ContainsFunc(args, func(arg cty.Value) bool { return holdsNumberOrBool(arg.Type()) })
}

func holdsNumberOrBool(t cty.Type) bool {
	switch {
	case t.IsCollectionType():
		return holdsNumberOrBool(t.ElementType())
	case t.IsTupleType():
		return slices.ContainsFunc(t.TupleElementTypes(), holdsNumberOrBool)
	case t.IsObjectType():
		for _, attribute := range t.AttributeTypes() {
			if holdsNumberOrBool(attribute) {
				return true
			}
		}
	}
	return t == cty.Number || t == cty.Bool
}
