// Package engine runs a check from files to findings: it loads, evaluates, applies the rules and weighs what they find.
package engine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tfgate/tfgate/policy/internal/custom"
	"github.com/tfgate/tfgate/policy/internal/finding"
	"github.com/tfgate/tfgate/policy/internal/rules"
	"github.com/tfgate/tfgate/policy/internal/settings"
)

// Policy is a Spec made ready to check with. It is safe for concurrent use.
type Policy struct {
	Spec    settings.Spec
	weights map[string]weight
	builtIn []rules.Rule
	custom  []*custom.Rule
}

// A weight is what a policy does about one rule.
type weight struct {
	settings.Actions
	builds bool
}

// New prepares a policy. newRule supplies its custom rules, so that policies can share compiled ones.
func New(spec settings.Spec, newRule func(string, settings.Custom) *custom.Rule) *Policy {
	p := &Policy{Spec: spec, weights: map[string]weight{}}
	for _, r := range rules.All() {
		action, set := settings.Deny, spec.Rules[r.ID]
		if r.Class == rules.Advice || r.Class == rules.Restricted && !spec.Restricted {
			action = settings.Warn
		}
		if r.Class == rules.Fixed {
			set = settings.Actions{}
		}
		if p.weigh(r.ID, cmp.Or(set.Action, action), set.Unknown, r.StrictUnknown, r.Builds) && r.Check != nil {
			p.builtIn = append(p.builtIn, r)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(spec.Custom)) {
		c, set := spec.Custom[id], spec.Rules[id]
		if p.weigh(id, cmp.Or(set.Action, c.Action, settings.Deny), cmp.Or(set.Unknown, c.Unknown), false, true) {
			p.custom = append(p.custom, newRule(id, c))
		}
	}
	return p
}

// weigh records a rule's actions, and reports whether it is on.
func (p *Policy) weigh(id, action, unknown string, strict, builds bool) bool {
	if action == settings.Off || unknown == "" && strict {
		unknown = action
	}
	p.weights[id] = weight{settings.Actions{Action: action, Unknown: cmp.Or(unknown, settings.Warn)}, builds}
	return action != settings.Off
}

// AllowsProvider reports whether the policy lets a provider be used.
func (p *Policy) AllowsProvider(address string) bool {
	if address == rules.CustomProvider && p.weights["external-program"].Action == settings.Deny {
		return false
	}
	return p.weights[rules.AllowedProviders].Action != settings.Deny || rules.JudgeProvider(p.Spec.Providers, address) == settings.Admitted
}

// severity weighs a problem, and explains if it is let off. It returns "" for one that isn't reported.
func (p *Policy) severity(problem *finding.Problem, destroy bool) (severity finding.Severity, why string) {
	w := p.weights[problem.Rule]
	action := w.Action
	if problem.Unknown {
		action = w.Unknown
	}
	switch {
	case action == settings.Off:
		return "", ""
	case action == settings.Warn, problem.Advisory:
		return finding.Warn, ""
	case problem.Partial:
		return finding.Warn, " in the files seen"
	case destroy && w.builds && !problem.Runs:
		return finding.Warn, " (let through for a destroy)"
	}
	return finding.Deny, ""
}

// BarsCode reports whether the policy denies either way in which a module runs a program of its author's.
func (p *Policy) BarsCode() bool {
	return p.weights["provisioner"].Action == settings.Deny || p.weights["external-program"].Action == settings.Deny
}
