// Package policy checks Terraform and OpenTofu configurations: files in, findings out.
package policy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfgate/tfgate/policy/internal/finding"
	"github.com/tfgate/tfgate/policy/internal/report"
	"github.com/tfgate/tfgate/policy/internal/settings"
	"github.com/tfgate/tfgate/policy/internal/source"
)

type (
	// Config is the policy key of the platform's configuration.
	Config = settings.Config
	// Engine is the CLI that will run a module.
	Engine = source.Engine
	// Module is a root module and what is known of its run.
	Module = source.Input
	// Finding is one thing wrong in one place.
	Finding = finding.Finding
	// Severity says whether a finding stops the run.
	Severity = finding.Severity
)

// The engines and severities.
const (
	Terraform = source.Terraform
	Tofu      = source.Tofu
	Deny      = finding.Deny
	Warn      = finding.Warn
)

// Set holds the compiled policies.
type Set struct{}

// Policy is one policy, as it applies in one namespace.
type Policy struct{ name string }

// Result is the outcome of a check.
type Result struct{ Findings []Finding }

// Checker runs checks for a server.
type Checker struct{}

// Compile checks and compiles a configuration.
func Compile(c Config) (*Set, error) {
	if len(c.Policies)+len(c.Exceptions) > 0 {
		return nil, errors.New("policy: only baseline and restricted are supported")
	}
	return &Set{}, nil
}

// Select returns the named policy.
func (*Set) Select(name, _ string, _ time.Time) (*Policy, error) {
	switch name {
	case "", "baseline":
		return &Policy{"baseline"}, nil
	case "restricted":
		return &Policy{name}, nil
	}
	return nil, fmt.Errorf("%q is not a policy; choose baseline or restricted", name)
}

// Name returns the policy's name.
func (p *Policy) Name() string { return p.name }

// Encode returns the policy as JSON.
func (p *Policy) Encode() []byte { return fmt.Appendf(nil, `{"version":1,"name":%q}`, p.name) }

// Decode reads what Encode wrote.
func Decode(data []byte) (*Policy, error) {
	var spec struct{ Name string }
	if err := json.Unmarshal(data, &spec); err != nil {
		return nil, err
	}
	return &Policy{spec.Name}, nil
}

// AllowsProvider reports whether the policy admits the provider.
func (*Policy) AllowsProvider(string) bool { return true }

// Check checks the syntax of a module's .tf files.
func (*Policy) Check(_ context.Context, m Module) Result {
	files := m.Files
	if files == nil {
		files = map[string][]byte{}
		names, _ := fs.Glob(m.FS, path.Join(m.Dir, "*.tf"))
		for _, name := range names {
			files[name], _ = fs.ReadFile(m.FS, name)
		}
	}
	var r Result
	for name, data := range files {
		if !strings.HasSuffix(name, ".tf") {
			continue
		}
		if _, diags := hclsyntax.ParseConfig(data, name, hcl.InitialPos); diags.HasErrors() {
			at := diags[0].Subject.Start
			r.Findings = append(r.Findings, Finding{Rule: "syntax", Severity: Deny, File: path.Base(name), Line: at.Line, Column: at.Column, Message: diags[0].Summary})
		}
	}
	return r
}

// Denied reports whether any finding denies.
func (r Result) Denied() bool {
	for _, f := range r.Findings {
		if f.Severity == Deny {
			return true
		}
	}
	return false
}

// IsSource reports whether a file of this name is one that a check loads.
func IsSource(name string) bool { return source.IsSource(name) }

// NewChecker returns a Checker.
func NewChecker() *Checker { return &Checker{} }

// Check checks a module under a policy.
func (*Checker) Check(ctx context.Context, p *Policy, m Module) Result { return p.Check(ctx, m) }

// Write writes findings as text, json or sarif.
func Write(w io.Writer, format string, findings []Finding) error {
	return report.Write(w, format, findings)
}
