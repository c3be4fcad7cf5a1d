// Package injection decides what one pod gets, and compares that with the pod as it is. The same
// comparison gives the patch at the mutating stage and the damage report at the validating stage.
package injection

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tfgate/tfgate/inject/internal/config"
	"github.com/tfgate/tfgate/inject/internal/executor"
	"github.com/tfgate/tfgate/inject/internal/hook"
	"github.com/tfgate/tfgate/inject/internal/pod"
	"github.com/tfgate/tfgate/inject/internal/problem"
	"github.com/tfgate/tfgate/inject/internal/spec"
	"github.com/tfgate/tfgate/policy"
)

// A Decision is what an executor pod is to get.
type Decision struct {
	Pod      *pod.Pod
	Policy   *policy.Policy
	Problems problem.List
	executor.Set

	// Skipped is set when the pod opted out, and the platform requires nothing of it.
	Skipped bool
	// Destroys is set when the command lines show a destroy, whatever the annotation says.
	Destroys bool
	Settings spec.Merged

	config   *config.Config
	optOut   bool
	phase    spec.Phase
	phaseWhy string // where the phase came from, or why there is none
}

// Decide works out a pod's injection. With errors among its Problems, it can't be made into a patch.
func Decide(c *config.Config, p *pod.Pod, namespace string, namespaceLabels map[string]string, pol *policy.Policy) *Decision {
	request, problems := spec.Parse(p.Metadata.Annotations, c.AllowedVolumeTypes)
	layers, found := c.Layers(namespace, namespaceLabels, &request)
	d := &Decision{Pod: p, Policy: pol, Problems: append(problems, found...), config: c, optOut: request.OptOut}

	d.Set, found = executor.Find(p, request.Containers)
	seen, why := d.Phase()
	d.Destroys = seen == spec.Destroy
	// Opting out must not turn the check in the pod off. The plain baseline refuses only what the CLI would.
	d.Skipped = len(layers) == 0 && (len(d.Executors) == 0 || isPlainBaseline(pol))
	if d.Skipped {
		return d
	}
	d.Problems.Add(found)
	d.choosePhase(request.Phase, seen, why)
	if at := spec.PhaseOnly(layers); at != "" && d.phase == "" && !request.BadPhase {
		d.Problems.Errorf(at, "these volumes depend on the phase, which can't be told: %s; set %s to plan, apply or destroy", why, spec.KeyPhase)
	}

	d.Settings, found = spec.Merge(layers, d.phase, p.Spec.Volumes, !request.OptOut)
	d.Problems.Add(found)
	d.checkClashes()
	d.checkInterception(request.Containers != nil)
	d.adviseHooks()
	if p.Spec.OS != nil && p.Spec.OS.Name == corev1.Windows {
		d.Problems.Errorf("os.name", "tfgate's runner needs Linux; run the executor on a Linux node")
	}
	return d
}

var plainBaseline = sync.OnceValue(func() []byte {
	set, _ := policy.Compile(policy.Config{}) // the empty configuration is valid, and has a default policy
	baseline, _ := set.Select("", "", time.Time{})
	return baseline.Encode()
})

func isPlainBaseline(p *policy.Policy) bool { return bytes.Equal(p.Encode(), plainBaseline()) }

func (d *Decision) choosePhase(annotated, seen spec.Phase, why string) {
	switch {
	case annotated != "":
		d.phase, d.phaseWhy = annotated, "from "+spec.KeyPhase
		if seen != "" && seen != annotated {
			d.Problems.Warnf(spec.KeyPhase, "it says %s, but the command line says %s; the pod gets the volumes of %[1]s", annotated, seen)
		}
	case seen != "":
		d.phase, d.phaseWhy = seen, "from the command line"
	default:
		d.phaseWhy = why
	}
}

// checkInterception sees to it that no hook is left out in silence.
func (d *Decision) checkInterception(listed bool) {
	hooked := d.surroundsCalls()
	for _, c := range d.Executors {
		switch {
		case c.Bypass == "":
		case hooked:
			d.Problems.Errorf(c.String(), "hooks might not run, because %s", c.Bypass)
		default:
			d.Problems.Warnf(c.String(), "the cache and the policy may not apply, because %s", c.Bypass)
		}
	}
	if listed || !hooked && len(d.Settings.Mounts) == 0 {
		return
	}
	for _, other := range d.Others {
		if other.Opaque && slices.ContainsFunc(d.Executors, func(c executor.Container) bool { return c.Image == other.Image }) {
			d.Problems.Warnf(other.String(), "it has an executor's image but shows no call of the CLI, so it gets no hooks or volumes; "+
				"set %s to say which containers should", spec.KeyContainers)
		}
	}
}

// surroundsCalls reports whether any hook depends on intercepting the CLI.
func (d *Decision) surroundsCalls() bool {
	return slices.ContainsFunc(d.Settings.Hooks, func(h spec.Item[hook.Spec]) bool {
		return slices.ContainsFunc(h.Value.When, func(p hook.Point) bool { return p != hook.PreStart })
	})
}

// adviseHooks warns about the pod's own hooks. The platform's are meant for many kinds of pod.
func (d *Decision) adviseHooks() {
	if len(d.Settings.Hooks) == 0 {
		return
	}
	facts := hook.Pod{
		Steps:    d.Steps(),
		Restarts: d.Pod.Spec.RestartPolicy != corev1.RestartPolicyNever,
		Grace:    time.Duration(min(max(d.grace(), d.config.GracePeriodSeconds), 1<<32)) * time.Second,
		PostPlan: slices.ContainsFunc(d.Settings.Hooks, func(h spec.Item[hook.Spec]) bool { return h.Value.At(hook.PostPlan) }),
	}
	for _, h := range d.Settings.Hooks {
		refused := slices.ContainsFunc(d.Problems, func(p problem.Problem) bool { return !p.Warning && strings.HasPrefix(p.Path, h.Path) })
		if h.Origin == spec.FromPod && !refused {
			d.Problems.Add(hook.Advise(h.Path, *h.Value, facts))
		}
	}
}

func (d *Decision) grace() int64 {
	if seconds := d.Pod.Spec.TerminationGracePeriodSeconds; seconds != nil {
		return *seconds
	}
	return corev1.DefaultTerminationGracePeriodSeconds
}
