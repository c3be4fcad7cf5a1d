package injection

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tfgate/tfgate/inject/internal/config"
	"github.com/tfgate/tfgate/inject/internal/hook"
	"github.com/tfgate/tfgate/inject/internal/install"
	"github.com/tfgate/tfgate/inject/internal/operators"
	"github.com/tfgate/tfgate/inject/internal/problem"
	"github.com/tfgate/tfgate/inject/internal/spec"
	"github.com/tfgate/tfgate/policy"
)

// An Owner is an operator's resource, whose annotations its pods inherit.
type Owner struct {
	// Title is what comes before an annotation's key in a problem's path.
	Title       string
	Annotations map[string]string
	// Elsewhere is set when its pods run in another namespace.
	Elsewhere bool
}

// inherit reads a resource's annotations. Its author may have no right to create pods, and what the
// annotations add runs with the operator's service account, so they are held to more than a pod's.
func inherit(c *config.Config, s Scene) (spec.Request, problem.List) {
	keys, op := spec.Keys(s.Owner.Annotations), s.Operator
	var problems problem.List
	if op.Cannot.Inherit != "" {
		for _, key := range keys {
			problems.Errorf(problem.Field("", key), "it can't work with %s: %s", op.Name, op.Cannot.Inherit)
		}
		return spec.Request{}, problems
	}
	request, problems := spec.Parse(s.Owner.Annotations, c.AllowedVolumeTypes)
	for _, key := range keys {
		switch {
		case key == spec.KeyContainers || key == spec.KeyPhase:
			problems.Errorf(key, "tfgate tells this from each of %s's pods; remove it", op.Name)
		case key != spec.KeyHooks && key != spec.KeyVolumes:
		case s.Policy.BarsCode():
			problems.Errorf(key, "this would run with the operator's service account, which policy %q does not allow; "+
				"ask the platform team for a profile, and name it in %s", s.Policy.Name(), spec.KeyProfile)
		case s.Owner.Elsewhere && !op.InheritAcrossNamespaces:
			problems.Errorf(key, "the pods run in the operator's namespace, whose Secrets this could reach; use a profile, "+
				"or ask the platform team to set operators.%s.inheritAcrossNamespaces", op.Name)
		}
	}
	for i := range problems {
		problems[i].Path = s.Owner.Title + problems[i].Path
	}
	request.Origin, request.Path = spec.FromResource, s.Owner.Title+spec.Prefix
	return request, problems
}

// restrain refuses what was asked for and the operator makes impossible, and drops it if it is only a default.
func restrain(c *config.Config, op *operators.Operator, m *spec.Merged) problem.List {
	var problems problem.List
	if op == nil {
		return nil
	}
	if why := op.Cannot.Intercept; why != "" {
		m.Hooks = slices.DeleteFunc(m.Hooks, func(h spec.Item[hook.Spec]) bool {
			if surroundsCalls(h) && h.Origin == spec.FromDefaults {
				problems.Warnf(h.Path, "left out, since only pre-start hooks can run under %s: %s", op.Name, why)
			} else if surroundsCalls(h) {
				problems.Errorf(h.Path, "only pre-start hooks can run under %s: %s", op.Name, why)
			}
			return surroundsCalls(h)
		})
	}
	why, remedy := op.Cannot.Intercept, "remove this setting"
	if why == "" && c.Cache.Store != install.NodeStore {
		why, remedy = op.Cannot.Sidecar, "ask the platform team for the node store"
	}
	if why != "" && m.Cache {
		if m.Cache = false; m.CacheAsked != "" {
			problems.Errorf(m.CacheAsked, "the cache can't work under %s: %s; %s", op.Name, why, remedy)
		}
	}
	return problems
}

func surroundsCalls(h spec.Item[hook.Spec]) bool {
	return slices.ContainsFunc(h.Value.When, func(p hook.Point) bool { return p != hook.PreStart })
}

// An OwnerCheck is what a resource's annotations mean for its module.
type OwnerCheck struct {
	Problems problem.List
	// AddsFiles is set when a hook or a mount could add files to the module.
	AddsFiles bool
	Mounts    []string
}

// CheckOwner checks a resource's annotations as far as can be done with no pod.
func CheckOwner(c *config.Config, s Scene) OwnerCheck {
	request, problems := inherit(c, s)
	layers, found := c.Layers(s.Namespaces, &request)
	problems.Add(found)
	merged, found := spec.Merge(layers, "", nil, !request.OptOut)
	problems.Add(found)
	problems.Add(restrain(c, s.Operator, &merged))
	if at := spec.PhaseOnly(layers); at != "" && s.Operator.Cannot.Phases != "" && s.Operator.Cannot.Inherit == "" {
		problems.Errorf(at, "volumes for one phase can't work under %s: %s; add them for every phase", s.Operator.Name, s.Operator.Cannot.Phases)
	}
	if s.Operator.Pod != nil {
		problems.Add(advise(merged.Hooks, spec.FromResource, hook.Pod{
			Restarts: s.Operator.Pod.Restarts, Grace: seconds(max(c.GracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)),
		}, problems))
	}
	check := OwnerCheck{Problems: problems}
	for _, phase := range []spec.Phase{spec.Plan, spec.Apply, spec.Destroy} {
		inPhase, _ := spec.Merge(layers, phase, nil, false) // its problems are among those above
		check.Mounts = append(check.Mounts, mountPaths(inPhase.Mounts)...)
	}
	check.AddsFiles = slices.ContainsFunc(check.Mounts, policy.IsSource) ||
		slices.ContainsFunc(merged.Hooks, func(h spec.Item[hook.Spec]) bool { return h.Value.At(hook.PreStart) || h.Value.At(hook.PreInit) })
	return check
}
