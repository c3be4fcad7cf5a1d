package custom

import (
	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// CEL carries an unknown value through an expression, but takes one that lies within a list or map for an ordinary
// value that equals nothing. So the arguments of functions are passed through guards, which no rule can spell.
const (
	guardWhole = "@whole" // unknown if any part is
	guardSized = "@sized" // unknown if the number of elements is
	guardedHas = "@has"   // has(), but unknown for dynamic blocks of which there may be none
)

func guards() []cel.EnvOption {
	guard := func(name string, isUnknown func(ref.Val) bool) cel.EnvOption {
		t := cel.TypeParamType("T")
		return cel.Function(name, cel.Overload(name, []*cel.Type{t}, t, cel.UnaryBinding(func(v ref.Val) ref.Val {
			if isUnknown(v) {
				return unknown()
			}
			return v
		})))
	}
	return []cel.EnvOption{guard(guardWhole, partial), guard(guardSized, func(v ref.Val) bool {
		if optional, ok := v.(*types.Optional); ok && optional.HasValue() {
			v = optional.GetValue()
		}
		l, ok := v.(partialList)
		return ok && l.uncounted
	}), cel.Function(guardedHas, cel.Overload(guardedHas, []*cel.Type{cel.DynType, cel.StringType}, cel.BoolType, cel.BinaryBinding(has)))}
}

func has(object, name ref.Val) ref.Val {
	m, ok := object.(traits.Mapper)
	if !ok {
		return types.False
	}
	v, found := m.Find(name)
	if l, ok := v.(partialList); ok && l.uncounted && types.IsUnknown(l.Get(types.IntZero)) {
		return unknown()
	}
	return types.Bool(found)
}

func addGuards(tree *ast.AST) {
	factory, next := ast.NewExprFactory(), ast.MaxID(tree)
	wrap := func(guard string, e ast.Expr) {
		if e.Kind() == ast.LiteralKind || e.Kind() == ast.IdentKind && !isVariable(tree, e.AsIdent()) {
			return // a constant, a type or a namespace, such as the sets of sets.contains
		}
		next++
		inner := factory.NewUnspecifiedExpr(next)
		inner.SetKindCase(e)
		if place, ok := tree.SourceInfo().GetOffsetRange(e.ID()); ok {
			tree.SourceInfo().SetOffsetRange(next, place)
		}
		e.SetKindCase(factory.NewCall(e.ID(), guard, inner))
	}
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.SelectKind && e.AsSelect().IsTestOnly() {
			next++
			e.SetKindCase(factory.NewCall(e.ID(), guardedHas, e.AsSelect().Operand(), factory.NewLiteral(next, types.String(e.AsSelect().FieldName()))))
			return
		}
		if e.Kind() != ast.CallKind {
			return
		}
		call, guard := e.AsCall(), guardWhole
		args := call.Args()
		if call.IsMemberFunction() {
			args = append([]ast.Expr{call.Target()}, args...)
		}
		switch call.FunctionName() {
		case operators.Index, operators.OptIndex: // no one knows what is where in a list that can't be counted
			guard, args = guardSized, args[:1]
		case operators.OptSelect, operators.Conditional, operators.LogicalAnd,
			operators.LogicalOr, operators.LogicalNot, operators.NotStrictlyFalse, "orValue", "or", "hasValue", "value", coerced:
			return
		case operators.Add:
			if args[0].Kind() == ast.IdentKind && args[1].Kind() == ast.ListKind { // how map and filter gather their results
				return
			}
		case operators.In:
			args = args[:1]
		case overloads.Size:
			guard = guardSized
		}
		for _, arg := range args {
			wrap(guard, arg)
		}
	}))
}

// isVariable reports whether a comprehension, or cel.bind, binds the name.
func isVariable(tree *ast.AST, name string) bool {
	found := false
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.ComprehensionKind {
			loop := e.AsComprehension()
			found = found || loop.IterVar() == name || loop.AccuVar() == name
		}
	}))
	return found
}

// blockFields returns the fields that an expression uses as lists of objects: it indexes them by number,
// or loops over them and looks into each element.
func blockFields(tree *ast.AST) map[string]bool {
	fields := map[string]bool{}
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.ComprehensionKind {
			if loop := e.AsComprehension(); looksInto(loop.LoopStep(), loop.IterVar()) {
				fields[fieldName(loop.IterRange())] = true
			}
		} else if from, key := access(e); from != nil && key != nil && key.Type() == types.IntType {
			fields[fieldName(from)] = true
		}
	}))
	return fields
}

// access splits a selection or an index into its operand and, if it is a literal, its key.
func access(e ast.Expr) (from ast.Expr, key ref.Val) {
	switch e.Kind() {
	case ast.SelectKind:
		return e.AsSelect().Operand(), types.String(e.AsSelect().FieldName())
	case ast.CallKind:
		switch call := e.AsCall(); call.FunctionName() {
		case operators.Index, operators.OptIndex, operators.OptSelect:
			return call.Args()[0], call.Args()[1].AsLiteral()
		}
	}
	return nil, nil
}

func fieldName(e ast.Expr) string {
	if e.Kind() == ast.CallKind && e.AsCall().IsMemberFunction() { // x.?field.orValue([])
		return fieldName(e.AsCall().Target())
	}
	_, key := access(e)
	name, _ := key.(types.String)
	return string(name)
}

func looksInto(body ast.Expr, variable string) bool {
	found := false
	ast.PostOrderVisit(body, ast.NewExprVisitor(func(e ast.Expr) {
		if from, _ := access(e); from != nil && from.Kind() == ast.IdentKind && from.AsIdent() == variable {
			found = true
		}
	}))
	return found
}
