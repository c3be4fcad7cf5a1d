package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfgate/tfgate/policy/internal/config"
	"github.com/tfgate/tfgate/policy/internal/custom"
	"github.com/tfgate/tfgate/policy/internal/eval"
	"github.com/tfgate/tfgate/policy/internal/expr"
	"github.com/tfgate/tfgate/policy/internal/finding"
	"github.com/tfgate/tfgate/policy/internal/limit"
	"github.com/tfgate/tfgate/policy/internal/rules"
	"github.com/tfgate/tfgate/policy/internal/source"
)

// Fault begins the message of the finding that a bug in the engine leads to.
const Fault = "tfgate failed while checking this module"

// A check is one run of a policy over one input.
type check struct {
	*Policy
	in      *source.Input
	meter   *limit.Meter
	tree    *source.Tree
	log     finding.Log
	modules []*config.Module
}

// Check checks a module. Denials come first among the findings.
func (p *Policy) Check(ctx context.Context, in source.Input) []finding.Finding {
	return p.metered(limit.NewMeter(ctx), in)
}

func (p *Policy) metered(meter *limit.Meter, in source.Input) (findings []finding.Finding) {
	defer func() {
		if r := recover(); r != nil { // its text may hold a value, so only its type is given
			findings = []finding.Finding{{Rule: finding.Unreadable, Severity: finding.Deny, Message: fmt.Sprintf("%s (%T)", Fault, r), Remedy: "report it as a bug"}}
		}
	}()
	c := &check{Policy: p, in: &in, meter: meter}
	c.tree = source.NewTree(&in, c.meter)
	c.views()
	if stop := c.meter.Stopped(); stop != nil {
		c.log.Fail(finding.Limit, stop.At, stop.Message, stop.Remedy)
	}
	return c.findings()
}

func (c *check) loader(view source.Engine, log *finding.Log) *config.Loader {
	return &config.Loader{Input: c.in, Tree: c.tree, Machine: &expr.Machine{Meter: c.meter}, Log: log, View: view}
}

// views checks the module as each possible engine would load it.
func (c *check) views() {
	entries, err := c.tree.List(".")
	if err != nil && (!c.tree.InMemory() || !errors.Is(err, fs.ErrNotExist)) {
		c.loader("", &c.log).Unreadable(".", err)
		return
	}
	chosen := entries
	if c.in.Only != "" {
		chosen = []source.Entry{{Name: c.in.Only}}
	}
	engines := []source.Engine{c.in.Engine}
	if c.in.Engine == "" {
		engines = []source.Engine{source.Tofu, source.Terraform}
	}
	loaded := false
	for _, engine := range engines {
		files := config.Choose(chosen, engine)
		if len(files) == 0 {
			continue
		}
		loaded = true
		l := c.loader(engine, &c.log)
		c.view(l, files, entries)
		if !l.SawTofu && slices.Equal(files, config.Choose(chosen, source.Terraform)) {
			break // the other view is the same
		}
	}
	c.looseFiles(chosen, loaded)
}

func (c *check) whole() bool { return c.in.Whole && c.in.Only == "" }

func (c *check) view(l *config.Loader, files []string, entries []source.Entry) {
	run := eval.New(l)
	run.Supply(eval.AutoLoaded(entries))
	root := l.Load(files, c.whole() && !l.MissesTofuFiles(entries))
	c.modules = append(c.modules, l.Modules...)
	var locked []config.Locked
	if c.in.Only == "" && slices.ContainsFunc(entries, func(e source.Entry) bool { return e.Name == source.LockFile }) {
		locked = l.Lock()
	}
	// With a file missing, the other rules would mostly report what follows from that.
	if root.Module == nil || c.meter.Stopped() != nil || slices.ContainsFunc(c.log.Problems, unloaded) {
		return
	}
	run.Wants = func(b *config.Block) bool {
		return slices.ContainsFunc(c.custom, func(r *custom.Rule) bool { return r.Selects(b) })
	}
	run.Evaluate(root)
	for _, r := range c.builtIn {
		r.Check(&rules.Check{Run: run, Root: root, Spec: &c.Spec, Locked: locked, Rule: r.ID})
	}
	for _, r := range c.custom {
		r.Check(run)
	}
}

func unloaded(p *finding.Problem) bool {
	return p.Rule == finding.Syntax || p.Rule == finding.Unreadable
}

// looseFiles deals with files of values and lock files that no view has read, and with there being no configuration.
func (c *check) looseFiles(entries []source.Entry, loaded bool) {
	var log finding.Log
	l := c.loader("", &log)
	loose := false
	for _, e := range entries {
		switch {
		case e.Folder, loaded && (!c.tree.InMemory() || c.tree.Seen(e.Name) != nil):
		case e.Name == source.LockFile:
			loose = true
			l.Lock()
		case source.IsValues(e.Name):
			loose = true
			if data, err := c.tree.Read(e.Name); err != nil {
				l.Unreadable(e.Name, err)
			} else {
				l.Values(e.Name, data)
			}
		}
	}
	for _, p := range log.Problems {
		p.Advisory = loaded // the CLI reads it only if asked to
		c.log.Add(*p)
	}
	switch {
	case loaded, loose && !c.whole():
	case len(config.Choose(entries, source.Tofu)) > 0:
		c.log.Fail(finding.NoConfiguration, hcl.Range{}, "there are only .tofu files, which Terraform doesn't read", "rename them to .tf, or run OpenTofu")
	default:
		c.log.Fail(finding.NoConfiguration, hcl.Range{Filename: c.in.Only}, "there is no configuration to check", "add a .tf, .tf.json, .tofu or .tofu.json file, or correct the path")
	}
}
