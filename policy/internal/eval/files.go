package eval

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfgate/tfgate/policy/internal/config"
	"github.com/tfgate/tfgate/policy/internal/expr"
	"github.com/tfgate/tfgate/policy/internal/funcs"
	"github.com/tfgate/tfgate/policy/internal/limit"
	"github.com/tfgate/tfgate/policy/internal/source"
)

// Read is a call of a file function that reaches outside the modules and the mounts, or may.
type Read struct {
	At       hcl.Range
	Function string // empty for a file of values that is a link
	Unknown  bool
}

const (
	// fileCost is the cost in steps of one look at the file system.
	fileCost    = 300
	longestPath = 4096
)

func (r *Run) note(read Read) {
	if !r.noted[read] {
		r.noted[read] = true
		r.Reads = append(r.Reads, read)
	}
}

func (e *env) note(call *hclsyntax.FunctionCallExpr, unknown bool) {
	if !e.early && (!unknown || !e.run.Machine.Unused) {
		e.run.note(Read{At: call.NameRange, Function: call.Name, Unknown: unknown})
	}
}

// Call implements expr.Env.
func (e *env) Call(call *hclsyntax.FunctionCallExpr, name string, args []cty.Value) cty.Value {
	r := e.run
	reads := funcs.Find(name).Reads || name == "templatestring"
	if !reads && name != "abspath" && name != "pathexpand" || args[0].IsNull() {
		return cty.DynamicVal
	}
	if !args[0].IsKnown() || args[0].Type() != cty.String {
		if reads {
			e.note(call, !inHome(call.Args[0]))
		}
		return cty.DynamicVal
	}
	text := args[0].AsString()
	switch name {
	case "abspath":
		r.Machine.Taint |= expr.Loose
		return cty.StringVal(r.Tree.Abs(text))
	case "pathexpand":
		if strings.HasPrefix(text, "~") {
			return cty.UnknownVal(cty.String)
		}
		return args[0]
	case "templatestring":
		return e.render(call, text, call.NameRange, args[1])
	case "fileset":
		return e.fileset(call, text, args[1])
	}
	if !e.mayRead(call, text) {
		return cty.DynamicVal
	}
	return e.read(call, name, r.place(text, call.NameRange), args)
}

// inHome reports whether an expression is a path in the home folder, which is unknown but no part of a module.
func inHome(e hclsyntax.Expression) bool {
	call, ok := e.(*hclsyntax.FunctionCallExpr)
	if !ok || call.Name != "pathexpand" || len(call.Args) != 1 {
		return false
	}
	text, _ := config.Literal(call.Args[0])
	return strings.HasPrefix(text, "~")
}

// mayRead reports whether a path is within the modules, and notes the call if it isn't within the mounts either.
func (e *env) mayRead(call *hclsyntax.FunctionCallExpr, name string) bool {
	p := e.run.place(name, call.NameRange)
	if !p.inModule && !p.inMount {
		e.note(call, false)
	}
	return p.inModule
}

// A place is what is known of a path.
type place struct {
	inModule, inMount bool
	// name and size are set if it is a file within the modules.
	name string
	size int
}

func (r *Run) place(name string, at hcl.Range) place {
	p, seen := r.places[name]
	if seen || strings.HasPrefix(name, "~") || len(name) > longestPath {
		return p
	}
	r.spend(fileCost+10*strings.Count(name, "/")+len(r.Nodes)/8, at)
	target := r.Tree.Real(name)
	holds := func(folder string) bool { return source.Within(target, folder) }
	if p.inModule = slices.ContainsFunc(r.moduleFolders(), holds); !p.inModule {
		p.inMount = r.inMount(target)
	} else if size, err := r.Tree.Size(name); err == nil {
		p.name, p.size = r.Tree.Rel(name), size
	}
	r.places[name] = p
	return p
}

func (r *Run) inMount(target string) bool {
	return slices.ContainsFunc(r.Input.Mounts, func(mount string) bool { return source.Within(target, r.Tree.Real(mount)) })
}

// leadsAstray reports whether a file of values in the root module is a link to another kind of file outside it,
// such as a key in JSON, whose fields the CLI would hand to the module's variables.
func (r *Run) leadsAstray(name string) bool {
	root, target := r.Tree.Abs("."), r.Tree.Real(name)
	return source.Within(r.Tree.Abs(name), root) && !source.Within(target, root) && !source.IsValues(target) && !r.inMount(target)
}

func (r *Run) moduleFolders() []string {
	if r.bounds != nil {
		return r.bounds
	}
	r.bounds = []string{r.Tree.Real(".")}
	if r.Input.Installed != "" { // a repository can bring its own "modules", so a link there is not followed
		r.bounds = append(r.bounds, path.Join(r.Tree.Real(path.Join("/", r.Input.Installed)), "modules"))
	}
	for _, n := range r.Nodes {
		if n.Module != nil && n.Parent != nil {
			r.bounds = append(r.bounds, r.Tree.Real(n.Dir))
		}
	}
	return r.bounds
}

// read evaluates a function of a file within the modules. One that is missing may yet be generated.
func (e *env) read(call *hclsyntax.FunctionCallExpr, function string, p place, args []cty.Value) cty.Value {
	r, meter := e.run, e.run.Machine.Meter
	switch {
	case p.name == "":
		return cty.DynamicVal
	case function == "fileexists":
		return cty.True
	}
	skip := p.size > expr.LargestDocument || meter.Used(limit.Files) > limit.Files.Max()/2 || meter.Used(limit.Bytes) > limit.Bytes.Max()/2 || r.frugal(call.NameRange)
	if skip && function != "templatefile" {
		return cty.DynamicVal
	}
	data, err := r.Tree.Read(p.name)
	if err != nil && function == "templatefile" {
		e.note(call, true)
	}
	// A template is still rendered if that may read other files.
	if err != nil || skip && !r.mayCallFiles(p.name, data) || !r.spend(len(data)/funcs.TextUnit, call.NameRange) {
		return cty.DynamicVal
	}
	r.Machine.Taint |= expr.Sensitive // nothing says what a file holds
	switch function {
	case "templatefile":
		return e.render(call, string(data), source.Start(p.name), args[1])
	case "file":
		if utf8.Valid(data) {
			return cty.StringVal(string(data))
		}
		return cty.DynamicVal
	}
	return cty.StringVal(encode(function, data))
}

// mayCallFiles reports whether a template has the name of a file function before what may be its arguments.
func (r *Run) mayCallFiles(name string, template []byte) bool {
	found, seen := r.callsFiles[name]
	for rest := template; !seen && !found && len(rest) > 0; {
		_, rest, _ = bytes.Cut(rest, []byte("file"))
		after := bytes.TrimLeft(bytes.TrimLeft(rest[:min(len(rest), 64)], "abcdefghijklmnopqrstuvwxyz0123456789"), " \t\r\n")
		found = len(rest) > 0 && (len(after) == 0 || after[0] == '(' || after[0] == '#' || bytes.HasPrefix(after, []byte("/*")) || bytes.HasPrefix(after, []byte("//")))
	}
	if !seen {
		found = found || bytes.Contains(template, []byte("templatestring"))
		r.callsFiles[name] = found
	}
	return found
}

func encode(function string, data []byte) string {
	switch {
	case strings.HasSuffix(function, "md5"):
		sum := md5.Sum(data)
		data = sum[:]
	case strings.HasSuffix(function, "sha1"):
		sum := sha1.Sum(data)
		data = sum[:]
	case strings.HasSuffix(function, "sha256"):
		sum := sha256.Sum256(data)
		data = sum[:]
	case strings.HasSuffix(function, "sha512"):
		sum := sha512.Sum512(data)
		data = sum[:]
	}
	if strings.HasPrefix(function, "filebase64") {
		return base64.StdEncoding.EncodeToString(data)
	}
	return hex.EncodeToString(data)
}

// A templateEnv gives a template its variables, and the functions of the module that renders it.
type templateEnv struct {
	*env
	variables cty.Value
	// call is where the template's own file functions are reported, if it has no file of its own.
	call *hclsyntax.FunctionCallExpr
}

// Reference implements expr.Env.
func (t templateEnv) Reference(ref hcl.Traversal) (cty.Value, int) {
	v, diags := hcl.GetAttr(t.variables, ref.RootName(), nil)
	if diags.HasErrors() {
		return cty.DynamicVal, 1
	}
	return v, 1
}

// Call implements expr.Env.
func (t templateEnv) Call(call *hclsyntax.FunctionCallExpr, name string, args []cty.Value) cty.Value {
	if t.call != nil {
		call = &hclsyntax.FunctionCallExpr{Name: call.Name, NameRange: t.call.NameRange}
	}
	return t.env.Call(call, name, args)
}

// render evaluates a template. Its own mistakes are left to the CLI.
func (e *env) render(call *hclsyntax.FunctionCallExpr, text string, at hcl.Range, variables cty.Value) cty.Value {
	r := e.run
	key := at.String() + text
	template, parsed := r.templates[key]
	if !parsed {
		if !r.spend(fileCost+2*len(text), call.NameRange) {
			return cty.DynamicVal
		}
		template, _ = source.Template(text, at, r.Machine.Meter)
		r.templates[key] = template
	}
	if template == nil {
		return cty.DynamicVal
	}
	inner := templateEnv{env: e, variables: variables}
	if at == call.NameRange {
		inner.call = call
	}
	v, _ := r.Machine.Eval(template, &expr.Scope{Env: inner})
	return v
}
