package injection

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tfgate/tfgate/inject/internal/cli"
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
	Name string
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
		if key == spec.KeyContainers || key == spec.KeyPhase {
			problems.Errorf(key, "tfgate tells this from each of %s's pods; remove it", op.Name)
		}
	}
	code := runsCode(s.Owner.Annotations, &request)
	if s.Owner.Elsewhere && !s.Policy.BarsCode() && !op.InheritAcrossNamespaces {
		for _, at := range code {
			problems.Errorf(at, "the pods run in the operator's namespace, whose Secrets this could reach; use a profile, "+
				"or ask the platform team to set operators.%s.inheritAcrossNamespaces", op.Name)
		}
	}
	problems.Add(barCode(s.Policy, code))
	for i := range problems {
		problems[i].Path = s.Owner.Title + problems[i].Path
	}
	request.Origin, request.Path = spec.FromResource, s.Owner.Title+spec.Prefix
	return request, problems
}

// runsCode returns the paths of the settings, among some annotations, with which their author can run code.
func runsCode(annotations map[string]string, parsed *spec.Request) (paths []string) {
	for _, key := range []string{spec.KeyHooks, spec.KeyVolumes} {
		if _, set := annotations[key]; set {
			paths = append(paths, key)
		}
	}
	if len(parsed.Settings.Providers.Local) > 0 {
		paths = append(paths, spec.KeyProviders+".local")
	}
	return paths
}

// barCode keeps an author whom the policy bars from running code from getting that back through annotations.
func barCode(p *policy.Policy, code []string) problem.List {
	var problems problem.List
	if p.BarsCode() {
		for _, at := range code {
			problems.Errorf(at, "this would run with the operator's service account, which policy %q does not allow; "+
				"ask the platform team for a profile, and name it in %s", p.Name(), spec.KeyProfile)
		}
	}
	return problems
}

// asked returns the layers that someone chose for this pod: not the defaults, which are dropped where they can't work.
func asked(layers []spec.Layer) []spec.Layer {
	return slices.DeleteFunc(slices.Clone(layers), func(l spec.Layer) bool { return l.Origin == spec.FromDefaults })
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
		for _, l := range m.Local {
			if l.Origin == spec.FromDefaults {
				problems.Warnf(l.Path, "left out, since local providers can't work under %s: %s", op.Name, why)
			} else {
				problems.Errorf(l.Path, "local providers can't work under %s: %s", op.Name, why)
			}
		}
		m.Local = nil
	}
	why, remedy := op.Cannot.Intercept, "remove this setting"
	if why == "" && c.Cache.Store != install.NodeStore {
		why, remedy = op.Cannot.Sidecar, "ask the platform team for the node store"
	}
	if why != "" && m.Share != nil {
		if m.Share = nil; m.ShareAsked != "" {
			problems.Errorf(m.ShareAsked, "sharing needs the cache, which can't work under %s: %s; %s", op.Name, why, remedy)
		}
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
	op, described := s.Operator, cmp.Or(s.Operator.Pod, &operators.Pod{})
	var own []corev1.Volume
	for _, name := range described.Volumes {
		own = append(own, corev1.Volume{Name: strings.ReplaceAll(name, "{name}", s.Owner.Name)})
	}
	var check OwnerCheck
	var merged spec.Merged
	facts := hook.Pod{Restarts: described.Restarts, Grace: seconds(max(c.GracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds))}
	for _, phase := range spec.Phases {
		if described.Phases != nil && !slices.Contains(described.Phases, phase) {
			if at := spec.PhaseOnly([]spec.Layer{{Path: request.Path, Settings: &request.Settings}}, phase); at != "" {
				problems.Errorf(at, "%s makes no %s pod; move these volumes to another phase", op.Name, phase)
			}
			continue
		}
		if described.Phases != nil {
			facts.Steps = append(facts.Steps, cli.Init, cli.Step(phase))
		}
		merged, found = spec.Merge(layers, phase, own, !request.OptOut)
		problems.Add(found)
		problems.Add(clashWithOperator(op.Name, own, described.Mounts, &merged))
		problems.Add(checkPrograms(&merged, nil, nil))
		check.Mounts = append(check.Mounts, mountPaths(merged.Mounts)...)
	}
	problems.Add(restrain(c, op, &merged))
	problems.Add(checkLocal(c, s.Policy, &merged))
	if at := spec.PhaseOnly(asked(layers)); at != "" && op.Cannot.Phases != "" && op.Cannot.Inherit == "" {
		problems.Errorf(at, "volumes for one phase can't work under %s: %s; add them for every phase", op.Name, op.Cannot.Phases)
	}
	problems.Add(advise(merged.Hooks, spec.FromResource, facts, problems))
	check.Problems = problems
	check.AddsFiles = slices.ContainsFunc(check.Mounts, policy.IsSource) ||
		slices.ContainsFunc(merged.Hooks, func(h spec.Item[hook.Spec]) bool { return h.Value.At(hook.PreStart) || h.Value.At(hook.PreInit) })
	return check
}

// clashWithOperator finds what would refuse a pod. For a destroy pod, that would come too late: it strands the resource.
func clashWithOperator(name string, volumes []corev1.Volume, mounts []string, m *spec.Merged) problem.List {
	var problems problem.List
	for _, v := range m.Volumes {
		if volumeNamed(volumes, v.Value.Name) >= 0 {
			problems.Errorf(v.Path+".name", "%s's pods have a volume named %s; rename this one", name, problem.Quote(v.Value.Name))
		}
	}
	for _, mount := range m.Mounts {
		if slices.Contains(mounts, spec.CleanPath(mount.Value.MountPath)) {
			problems.Errorf(mount.Path+".mountPath", "%s's pods have a mount there; choose another path", name)
		}
	}
	return problems
}
