package eval

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfgate/tfgate/policy/internal/config"
	"github.com/tfgate/tfgate/policy/internal/finding"
	"github.com/tfgate/tfgate/policy/internal/limit"
	"github.com/tfgate/tfgate/policy/internal/source"
)

// A supply is the value that the run gives a root variable: from a file, or as text that its type decides how to read.
type supply struct {
	value cty.Value
	at    hcl.Range
	text  string
	from  string // "TF_VAR_name" or "-var", for text
}

const varFlag = "-var"

// AutoLoaded returns the files of values that the CLIs read unasked, weakest first.
func AutoLoaded(entries []source.Entry) []string {
	var named, auto []string
	for _, e := range entries {
		switch name := strings.TrimSuffix(e.Name, ".json"); {
		case e.Folder:
		case name == "terraform.tfvars":
			named = append(named, e.Name)
		case strings.HasSuffix(name, ".auto.tfvars"):
			auto = append(auto, e.Name)
		}
	}
	return append(named, auto...)
}

// Supply gathers the root variables' values, weakest first: the environment, the given files, then the arguments.
func (r *Run) Supply(files []string) {
	for name, text := range r.Input.Env {
		r.supplied[name] = supply{text: text, from: "TF_VAR_" + name}
	}
	for _, name := range r.Input.UnknownEnv {
		r.supplied[name] = supply{value: cty.DynamicVal}
	}
	for _, name := range files {
		if err := r.supplyFile(name); errors.Is(err, fs.ErrNotExist) { // repositories link to values that each user adds
			r.moreVars = true
			r.Log.Add(finding.Problem{
				Rule: finding.VariableValue, At: source.Start(name), Advisory: true,
				Message: "it links to a file that isn't there", Remedy: "add that file, or remove the link",
			})
		} else if err != nil {
			r.Unreadable(name, err)
		}
	}
	for args := r.Input.Args; len(args) > 0; args = args[1:] {
		flag, value, joined := strings.Cut(args[0], "=")
		if strings.HasPrefix(flag, "--") {
			flag = flag[1:]
		}
		if flag != varFlag && flag != "-var-file" || !joined && len(args) == 1 {
			continue
		}
		if !joined {
			args = args[1:]
			value = args[0]
		}
		if flag == varFlag {
			if name, text, ok := strings.Cut(value, "="); ok {
				r.supplied[name] = supply{text: text, from: varFlag}
			}
		} else if err := r.supplyFile(r.Tree.Rel(value)); err != nil && !errors.Is(err, source.ErrStopped) {
			// It may be mounted elsewhere, or be a pipe. It could replace any value so far.
			clear(r.supplied)
			r.moreVars = true
		}
	}
}

func (r *Run) supplyFile(name string) error {
	if r.leadsAstray(name) {
		r.note(Read{At: source.Start(name)})
		clear(r.supplied)
		r.moreVars = true
		return nil
	}
	data, err := r.Tree.Read(name)
	if err != nil {
		return err
	}
	for _, a := range r.Values(name, data) {
		r.supplied[a.Name] = supply{value: a.Const, at: a.Range}
	}
	return nil
}

// parse returns a supply's value.
func (r *Run) parse(s supply, v *config.Variable) cty.Value {
	switch {
	case s.from == "":
		return s.value
	case !r.Machine.Meter.Allow(limit.FileBytes, len(s.text), v.Range):
		return cty.DynamicVal
	case v.TakesText():
		return cty.StringVal(s.text)
	}
	// Mistakes are placed at the declaration, and described without the text.
	quiet := *r.Loader
	quiet.Log = &finding.Log{}
	outer := r.Machine.Taint
	defer func() { r.Machine.Taint = outer }()
	e, err := source.Expression(s.text, v.Range, r.Machine.Meter)
	value := cty.DynamicVal
	if e != nil {
		value = quiet.Constant(finding.VariableValue, "", e, cty.NilType)
	}
	if err != nil || len(quiet.Log.Problems) > 0 {
		r.Log.Fail(finding.VariableValue, v.Range, fmt.Sprintf("the value of var.%s from %s is not a plain HCL value", v.Name(), s.from), `write it as in a .tfvars file, such as ["a", "b"]`)
	}
	return value
}

// checkSupplied holds what is supplied against what is declared.
func (r *Run) checkSupplied(root *config.Node) {
	for name, v := range root.Variables {
		if _, ok := r.supplied[name]; !ok && v.Required() {
			r.incomplete = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.supplied)) {
		s := r.supplied[name]
		if root.Variables[name] != nil || !root.Whole || s.from != varFlag && s.at.Filename == "" {
			continue
		}
		r.Log.Add(finding.Problem{
			Rule: finding.VariableValue, At: s.at, Advisory: s.from != varFlag, // the CLIs only warn about a file's
			Message: fmt.Sprintf("a value is given for var.%s, which is not declared", name),
			Remedy:  r.Log.Suggest(name, maps.Keys(root.Variables), "declare it, or drop the value"),
		})
	}
}
