// Package eval works out a configuration's values, instance by instance, as far as they can be known.
package eval

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfgate/tfgate/policy/internal/config"
	"github.com/tfgate/tfgate/policy/internal/expr"
	"github.com/tfgate/tfgate/policy/internal/finding"
	"github.com/tfgate/tfgate/policy/internal/funcs"
	"github.com/tfgate/tfgate/policy/internal/limit"
)

// Run is the evaluation of one view of a configuration.
type Run struct {
	*config.Loader
	// Wants picks the resources whose values are kept in Resources.
	Wants     func(*config.Block) bool
	Resources []Resource
	// Reads lists the calls of file functions that are not known to stay within bounds.
	Reads []Read
	// Expanded holds the dynamic blocks that are known to make at least one block.
	Expanded map[*config.Block]bool

	supplied map[string]supply
	moreVars bool
	// incomplete says a required root variable has no value, so the real run must be given more than is seen here.
	incomplete bool
	early      map[*config.Node]*instance
	reading    map[*config.Block]bool
	noted      map[Read]bool
	templates  map[string]hclsyntax.Expression
	bounds     []string
	callsFiles map[string]bool
	listed     map[[2]string]cty.Value
	strays     map[string]bool
	places     map[string]place
	swept      map[*config.Module]bool
	warned     bool
}

// Resource is one instance of a resource, or stands for all of them if they can't be counted.
type Resource struct {
	Block *config.Block
	Node  *config.Node
	// Address has the instance keys that may be shown.
	Address string
	Values  *Object
}

// New returns a run that the loader can call on for module sources.
func New(l *config.Loader) *Run {
	r := &Run{
		Loader: l, supplied: map[string]supply{}, moreVars: l.Input.MoreVars, early: map[*config.Node]*instance{},
		reading: map[*config.Block]bool{}, noted: map[Read]bool{}, templates: map[string]hclsyntax.Expression{},
		Expanded: map[*config.Block]bool{}, places: map[string]place{}, swept: map[*config.Module]bool{},
		callsFiles: map[string]bool{}, listed: map[[2]string]cty.Value{}, strays: map[string]bool{},
	}
	l.Early = r.earlyText
	return r
}

// Evaluate evaluates every argument of every module.
func (r *Run) Evaluate(root *config.Node) {
	for _, m := range r.Modules {
		for _, site := range m.Sites {
			for _, call := range site.Calls {
				if f := funcs.Find(call.Name); f == nil || !f.Reads && !strings.HasSuffix(call.Name, "templatestring") {
					continue
				}
				r.reading[site.Top] = true
				if site.Kind != config.Value && site.Kind != config.Possible {
					r.note(Read{At: call.NameRange, Function: call.Name, Unknown: true})
				}
			}
		}
	}
	clear(r.places)
	clear(r.strays)
	r.bounds = nil // more modules may have been loaded since it was worked out
	r.checkSupplied(root)
	r.newInstance(root, nil, repetition{}).walk()
}

// earlyText evaluates a module's source or version, before the modules it may refer to are loaded.
func (r *Run) earlyText(caller *config.Node, a *config.Attr) (string, bool) {
	r.Machine.Taint = 0
	v, err := r.Machine.Eval(a.Expr, r.earlyInstance(caller).scope)
	if err != nil || !v.IsKnown() || v.IsNull() || r.Machine.Taint&expr.Sensitive != 0 {
		return "", false
	}
	v, failure := r.Machine.Convert(v, cty.String, nil, a.Range)
	if failure != nil {
		r.Log.Fail(finding.InvalidSource, a.Expr.Range(), a.Name+" must be a string", "put it in quotes")
	}
	if !v.IsKnown() {
		return "", false
	}
	return v.AsString(), true
}

func (r *Run) earlyInstance(n *config.Node) *instance {
	if r.early[n] == nil {
		var parent *instance
		var call repetition
		if n.Parent != nil {
			parent = r.earlyInstance(n.Parent)
			call.scope = parent.scope
		}
		r.early[n] = r.newInstance(n, parent, call)
		r.early[n].early = true
	}
	return r.early[n]
}

// existence says whether an instance will exist.
type existence uint8

const (
	exists existence = iota
	mayExist
	absent
)

// life is an instance's existence, and what that rests on.
type life struct {
	existence
	taint expr.Taint
}

func (l life) and(other life) life {
	return life{max(l.existence, other.existence), l.taint | other.taint}
}

// report logs a problem with a value, if the CLI would meet it too.
func (r *Run) report(p finding.Problem, taint expr.Taint, l life) {
	switch {
	case r.Machine.Meter.Stopped() != nil, taint&expr.Loose != 0:
		return
	case taint&expr.Input == 0: // validation meets it, whatever the inputs
	case l.existence != exists, l.taint&expr.Loose != 0:
		return
	case (taint|l.taint)&expr.Assumed != 0:
		p.Advisory = true
		p.Message += ", given the variables' defaults"
	}
	r.Log.Add(p)
}

func (r *Run) spend(steps int, at hcl.Range) bool {
	return r.Machine.Meter.Spend(limit.Steps, steps, at)
}

func (r *Run) wants(b *config.Block) bool { return b.IsResource() && r.Wants != nil && r.Wants(b) }

// SpareSteps is how many steps a check may spend on what no rule depends on. Large configurations call the same
// modules many times, over large data files, and must not be denied for that.
const SpareSteps = 1_500_000

// frugal reports whether such work must now be left out, and says so once.
func (r *Run) frugal(at hcl.Range) bool {
	if r.Machine.Meter.Used(limit.Steps) <= SpareSteps {
		return false
	}
	if !r.warned {
		r.warned = true
		r.Log.Fail(finding.PartlyEvaluated, at, "the configuration is large, so from here data files count as unknown, and repeated modules are evaluated only as far as rules need", "the CLI still validates them")
	}
	return true
}

// walk evaluates all of a module instance, and then the modules it calls.
func (in *instance) walk() {
	r := in.run
	again := r.swept[in.node.Module]
	r.swept[in.node.Module] = true
	for _, b := range in.node.Blocks {
		if !r.spend(1, b.Range) {
			return
		}
		if again && b.Type != "module" && !r.reading[b] && !r.wants(b) && r.frugal(in.node.Call.Range) {
			continue
		}
		switch b.Type {
		case "variable":
			in.variable(b.Name())
			in.validate(in.node.Variables[b.Name()])
		case "local":
			in.local(b)
		case "output":
			in.output(b)
			in.conditions(b, repetition{scope: in.scope, life: in.life})
		case "module":
			in.walkCall(b)
		default:
			in.walkBlock(b)
		}
	}
}

func (in *instance) walkCall(b *config.Block) {
	c := in.call(b)
	if len(c.instances) == 0 || in.run.reading[b] { // otherwise its arguments are evaluated as the module's variables
		in.walkBlock(b)
	}
	for _, child := range c.instances {
		child.walk()
	}
}

func (in *instance) walkBlock(b *config.Block) {
	r := in.run
	wanted := r.wants(b)
	// Unless a rule needs them all, one instance is enough to show what is wrong with the expressions.
	all := wanted || r.reading[b]
	for _, rep := range in.repeat(b, all).list {
		values := in.body(b, rep, all)
		in.conditions(b, rep)
		if wanted && rep.life.existence != absent {
			r.Resources = append(r.Resources, Resource{b, in.node, in.address + b.Address() + rep.suffix, values})
		}
	}
}

// conditions evaluates the language's own arguments and blocks, other than those that are read elsewhere.
func (in *instance) conditions(b *config.Block, rep repetition) {
	for _, a := range b.Meta {
		if a.Kind != config.Value || slices.Contains([]string{"count", "for_each", "enabled", "value"}, a.Name) {
			continue
		}
		if a.Name == "error_message" || b.Type == "assert" { // a failure here stops nothing, or is never reached
			in.evaluate(a, rep.scope, life{existence: max(mayExist, rep.life.existence)})
		} else {
			in.evaluate(a, rep.scope, rep.life)
		}
	}
	for _, child := range b.Blocks {
		inner := rep
		if child.Type != "lifecycle" && child.Type != "precondition" { // a provisioner runs only on some changes
			inner.life.existence = max(mayExist, rep.life.existence)
		}
		in.body(child, inner, true)
		in.conditions(child, inner)
	}
}
