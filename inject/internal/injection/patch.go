package injection

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/tfgate/tfgate/inject/internal/executor"
	"github.com/tfgate/tfgate/inject/internal/handoff"
	"github.com/tfgate/tfgate/inject/internal/pod"
	"github.com/tfgate/tfgate/inject/internal/spec"
)

var lastAppliedPointer = "/metadata/annotations/" + strings.ReplaceAll(spec.KeyLastApplied, "/", "~1")

// Patch returns the operations that give the pod what it lacks. There are none on a second pass.
func (d *Decision) Patch() ([]jsonpatch.Operation, error) {
	c := comparison{Decision: d, ops: make([]jsonpatch.Operation, 0, 16)}
	marker, marked := d.Pod.Metadata.Annotations[spec.KeyLastApplied]
	if d.Skipped != "" {
		if marked {
			c.op("remove", lastAppliedPointer, nil)
		}
		return c.ops, nil
	}
	own, err := c.compare()
	if err != nil {
		return nil, err
	}
	record, err := d.record(own)
	if err != nil {
		return nil, err
	}
	switch {
	case d.Pod.Metadata.Annotations == nil && !d.Pod.HasMetadata():
		c.op("add", "/metadata", map[string]map[string]string{"annotations": {spec.KeyLastApplied: record}})
	case len(d.Pod.Metadata.Annotations) == 0: // an operator's pod may have none
		c.op("add", "/metadata/annotations", map[string]string{spec.KeyLastApplied: record})
	case record != marker:
		c.op("add", lastAppliedPointer, record)
	}
	return c.ops, nil
}

// Damage says what the pod lacks of its injection. It allows the changes that other webhooks have
// reason to make: added variables and mounts, a mirror's address, other resources.
func (d *Decision) Damage() ([]string, error) {
	if d.Skipped != "" {
		return nil, nil
	}
	c := comparison{Decision: d, verifying: true}
	_, err := c.compare()
	return c.damage, err
}

type comparison struct {
	*Decision
	verifying bool
	ops       []jsonpatch.Operation
	damage    []string
}

func (c *comparison) op(op, pointer string, value any) {
	c.ops = append(c.ops, jsonpatch.Operation{Operation: op, Path: pointer, Value: value})
}

func (c *comparison) lacks(words ...string) {
	if c.verifying {
		c.damage = append(c.damage, strings.Join(words, " "))
	}
}

// appendTo adds items to the list at pointer, which has length items now and may not exist.
func appendTo[T any](c *comparison, pointer string, length int, items []T) {
	if length == 0 && len(items) > 0 {
		c.op("add", pointer, items)
		return
	}
	end := pointer + "/-"
	for i := range items {
		c.op("add", end, &items[i])
	}
}

// compare returns the containers that tfgate adds.
func (c *comparison) compare() ([]corev1.Container, error) {
	own, err := c.ownContainers()
	if err != nil {
		return nil, err
	}
	c.volumes()
	c.executors()
	c.podFields()
	// Last, because this shifts the indexes that the operations above use.
	return own, c.initContainers(own)
}

func (c *comparison) volumes() {
	have := c.Pod.Spec.Volumes
	var missing []corev1.Volume
	for _, want := range append(c.Volumes(), c.ownVolumes()...) {
		switch i := volumeNamed(have, want.Name); {
		case i < 0:
			missing = append(missing, want)
			c.lacks("volume", want.Name, "is missing")
		case !sameVolume(&have[i], &want):
			c.op("replace", "/spec/volumes/"+strconv.Itoa(i), want)
			c.lacks("volume", want.Name, "was changed")
		}
	}
	appendTo(c, "/spec/volumes", len(have), missing)
}

func (c *comparison) executors() {
	common := c.executorMounts()
	for _, e := range c.Executors {
		wanted := common
		if e.StandIn != "" {
			wanted = append(slices.Clip(common), standIn(e.StandIn))
			c.lifecycle(e)
		}
		missing := make([]corev1.VolumeMount, 0, len(wanted))
		for _, m := range wanted {
			if !hasMount(e.VolumeMounts, m) {
				missing = append(missing, m)
				c.lacks("container", e.Name, "lacks its mount at", m.MountPath)
			}
		}
		appendTo(c, e.Pointer()+"/volumeMounts", len(e.VolumeMounts), missing)
		if command := wrapped(e); len(e.Entry) > 0 && !slices.Equal(command, e.Command) {
			c.op("add", e.Pointer()+"/command", command)
			c.lacks("container", e.Name, "does not start with tfgate's runner")
		}
		if e.Arguments != nil && !slices.Equal(e.Arguments, e.Args) {
			c.op("add", e.Pointer()+"/args", e.Arguments)
			c.lacks("container", e.Name, "calls the CLI without tfgate's runner")
		}
	}
}

// lifecycle gives a container whose command can't be wrapped the two things that a wrapping runner does:
// it sees that calls will be intercepted, and lets them end before the container is stopped. The container's own handlers stay.
func (c *comparison) lifecycle(e executor.Container) {
	have := e.Lifecycle
	if have == nil {
		have = &corev1.Lifecycle{}
		c.op("add", e.Pointer()+"/lifecycle", have)
	}
	add := func(field string, args ...string) {
		c.op("add", e.Pointer()+"/lifecycle/"+field, corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: append([]string{handoff.Runner}, args...)}})
		c.lacks("container", e.Name, "lacks its", field, "handler")
	}
	if have.PostStart == nil && slices.ContainsFunc(c.Settings.Hooks, surroundsCalls) {
		add("postStart", handoff.PostStart, path.Base(standIn(e.StandIn).MountPath))
	}
	if have.PreStop == nil {
		add("preStop", handoff.PreStop)
	}
}

func (c *comparison) podFields() {
	have := c.Pod.Spec.ImagePullSecrets
	var missing []corev1.LocalObjectReference
	for _, name := range c.config.ImagePullSecrets {
		// Not damage: a webhook that moves the image to a mirror may well replace its pull secret.
		if secret := (corev1.LocalObjectReference{Name: name}); !slices.Contains(have, secret) {
			missing = append(missing, secret)
		}
	}
	appendTo(c, "/spec/imagePullSecrets", len(have), missing)

	if floor := c.config.GracePeriodSeconds; c.grace() < floor {
		c.op("add", "/spec/terminationGracePeriodSeconds", floor)
		c.lacks("terminationGracePeriodSeconds is below the platform's floor of", strconv.FormatInt(floor, 10))
	}
}

// initContainers leaves tfgate's containers alone if all are as wanted, and otherwise replaces them all.
func (c *comparison) initContainers(wanted []corev1.Container) error {
	have := c.Pod.Spec.InitContainers
	place := len(have)
	if first := c.Executors[0]; first.Init {
		place = first.Index
	}
	var earlier []int
	for i := range have {
		if pod.IsInjected(&have[i]) {
			earlier = append(earlier, i)
		}
	}
	if c.intact(wanted, earlier, place) {
		return nil
	}
	for _, i := range slices.Backward(earlier) {
		c.op("remove", "/spec/initContainers/"+strconv.Itoa(i), nil)
		if i < place {
			place--
		}
	}
	if len(have) == 0 {
		c.op("add", "/spec/initContainers", []corev1.Container{})
	}
	verbatim := sync.OnceValues(func() (pod.Verbatim, error) { return c.Pod.Verbatim(c.Executors[0].Container) })
	for i := range wanted {
		pointer := "/spec/initContainers/" + strconv.Itoa(place+i)
		if !strings.HasPrefix(wanted[i].Name, pod.HookPrefix) {
			c.op("add", pointer, c.withoutToken(&wanted[i]))
			continue
		}
		sent, err := verbatim()
		if err != nil {
			return err
		}
		container, err := c.withExecutorContext(wanted[i], sent)
		if err != nil {
			return err
		}
		c.op("add", pointer, container)
	}
	return nil
}

// intact reports whether the init containers at the indexes earlier are the wanted ones, in order, before place.
func (c *comparison) intact(wanted []corev1.Container, earlier []int, place int) bool {
	have := c.Pod.Spec.InitContainers
	intact, previous := true, -1
	fault := func(name, what string) {
		intact = false
		c.lacks("init container", name, what)
	}
	for w := range wanted {
		want := &wanted[w]
		found := slices.IndexFunc(earlier, func(i int) bool { return have[i].Name == want.Name })
		if found < 0 {
			fault(want.Name, "is missing")
			continue
		}
		i := earlier[found]
		if what := difference(&have[i], want, c.verifying); what != "" {
			fault(want.Name, what)
		}
		if i < previous || i > place {
			fault(want.Name, "is out of order")
		}
		previous = i
	}
	for _, i := range earlier {
		if !slices.ContainsFunc(wanted, func(w corev1.Container) bool { return w.Name == have[i].Name }) {
			fault(have[i].Name, "is not part of the injection")
		}
	}
	return intact
}
