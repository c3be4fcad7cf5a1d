package injection

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/tfgate/tfgate/inject/internal/config"
	"github.com/tfgate/tfgate/inject/internal/executor"
	"github.com/tfgate/tfgate/inject/internal/handoff"
	"github.com/tfgate/tfgate/inject/internal/hook"
	"github.com/tfgate/tfgate/inject/internal/install"
	"github.com/tfgate/tfgate/inject/internal/operators"
	"github.com/tfgate/tfgate/inject/internal/pod"
	"github.com/tfgate/tfgate/inject/internal/spec"
)

// imageUser is the user of tfgate's image.
const imageUser = 65532

// ownMounts are tfgate's volumes as executors see them. The store comes last, being optional.
var ownMounts = []corev1.VolumeMount{
	{Name: spec.BinVolume, MountPath: handoff.BinDir, ReadOnly: true},
	{Name: spec.RunVolume, MountPath: handoff.RunDir},
	{Name: spec.StoreVolume, MountPath: handoff.StoreDir, ReadOnly: true},
}

func isOwnMount(m corev1.VolumeMount) bool {
	return hasMount(ownMounts, m) || m.Name == spec.BinVolume && (sameMount(m, standIn("terraform")) || sameMount(m, standIn("tofu")))
}

// standIn puts the runner first on the usual PATH under an engine's name, for a container whose command can't be wrapped.
func standIn(name string) corev1.VolumeMount {
	if name == operators.EitherEngine {
		name = "terraform"
	}
	return corev1.VolumeMount{Name: spec.BinVolume, MountPath: handoff.StandInDir + "/" + name, SubPath: path.Base(handoff.Runner), ReadOnly: true}
}

func (d *Decision) ownVolumes() []corev1.Volume {
	scratch := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
	volumes := []corev1.Volume{{Name: spec.BinVolume, VolumeSource: scratch}, {Name: spec.RunVolume, VolumeSource: scratch}}
	if !d.Settings.Cache {
		return volumes
	}
	store := scratch
	switch cache := &d.config.Cache; {
	case cache.Store == install.NodeStore:
		store = corev1.VolumeSource{CSI: &corev1.CSIVolumeSource{Driver: install.CSIDriver, ReadOnly: new(true)}}
	case cache.ClaimName != "":
		store = corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: cache.ClaimName}}
	}
	return append(volumes, corev1.Volume{Name: spec.StoreVolume, VolumeSource: store})
}

// Volumes returns the volumes that the settings add, without tfgate's own.
func (d *Decision) Volumes() []corev1.Volume { return values(d.Settings.Volumes) }

// Mounts returns the mounts that the settings add to each executor, without tfgate's own.
func (d *Decision) Mounts() []corev1.VolumeMount { return values(d.Settings.Mounts) }

func values[T any](items []spec.Item[T]) []T {
	out := make([]T, len(items))
	for i, item := range items {
		out[i] = *item.Value
	}
	return out
}

func (d *Decision) executorMounts() []corev1.VolumeMount {
	if d.Settings.Cache {
		return append(d.Mounts(), ownMounts...)
	}
	return append(d.Mounts(), ownMounts[:2]...)
}

// wrapped returns an executor's command with the runner in front. Its args stay as they are.
func wrapped(c executor.Container) []string {
	command := append(make([]string, 0, len(c.Entry)+4), handoff.Runner, handoff.Run)
	if log := c.TerminationMessagePath; log != "" && log != handoff.DefaultTerminationLog {
		command = append(command, handoff.TerminationLogFlag+escape(log))
	}
	return append(append(command, "--"), c.Entry...)
}

// escape keeps the kubelet from expanding $(NAME) in an argument.
func escape(s string) string { return strings.ReplaceAll(s, "$", "$$") }

func escapeAll(args []string) []string {
	for i := range args {
		args[i] = escape(args[i])
	}
	return args
}

// split cuts text into arguments, since Linux takes at most 128 KiB in one.
func split(text string) []string {
	const most = 96 << 10
	var parts []string
	for len(text) > most {
		end := most
		for !utf8.RuneStart(text[end]) {
			end--
		}
		parts, text = append(parts, text[:end]), text[end:]
	}
	return append(parts, text)
}

// MountPaths returns where the settings' volumes are mounted.
func (d *Decision) MountPaths() []string { return mountPaths(d.Settings.Mounts) }

func mountPaths(mounts []spec.Item[corev1.VolumeMount]) []string {
	var paths []string
	for _, m := range mounts {
		paths = append(paths, spec.CleanPath(m.Value.MountPath))
	}
	return paths
}

func (d *Decision) runnerSettings() ([]byte, error) {
	settings := handoff.Settings{
		Version: handoff.Version, Phase: string(d.phase), Hooks: values(d.Settings.Hooks), Policy: d.Policy.Encode(), Mounts: d.MountPaths(),
	}
	for _, h := range d.Settings.Hooks {
		if h.Origin == spec.FromMandatory {
			settings.Mandatory = append(settings.Mandatory, h.Value.Name)
		}
	}
	settings.Local = values(d.Settings.Local)
	settings.LongLived = cmp.Or(d.Pod.Spec.RestartPolicy, corev1.RestartPolicyAlways) == corev1.RestartPolicyAlways
	settings.EitherEngine = slices.ContainsFunc(d.Executors, func(c executor.Container) bool { return c.StandIn == operators.EitherEngine })
	if d.Settings.Cache {
		settings.Cache, settings.Share = new(d.config.Cache.Settings()), d.Settings.Share
	}
	return json.Marshal(settings)
}

// ownContainers returns the init containers that tfgate adds, in order. They go just before the
// first executor, so that a service mesh's containers have set up the network by then.
func (d *Decision) ownContainers() ([]corev1.Container, error) {
	settings, err := d.runnerSettings()
	if err != nil {
		return nil, err
	}
	first := d.helper(pod.InitContainer, d.config.Resources.Init, spec.BinVolume, handoff.BinDir)
	first.Command = []string{handoff.ImageRunner, handoff.Install, handoff.BinDir}
	first.Args = escapeAll(split(string(settings)))
	containers := append(make([]corev1.Container, 0, 2), first)
	for _, l := range d.Settings.Local {
		if l.Value.Image != "" {
			containers = append(containers, d.copier(l.Value))
		}
	}
	if d.hasSidecar() {
		sidecar := d.helper(pod.CacheContainer, d.config.Resources.Cache, spec.StoreVolume, handoff.StoreDir)
		sidecar.Command = []string{handoff.ImageTfgate}
		sidecar.Args = escapeAll(d.config.Cache.SidecarArgs(handoff.StoreDir))
		sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		sidecar.Env = []corev1.EnvVar{{Name: "POD_UID", ValueFrom: &corev1.EnvVarSource{
			FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: "metadata.uid"},
		}}}
		sidecar.StartupProbe = &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: append([]string{handoff.ImageTfgate}, install.ReadyArgs(handoff.StoreDir)...)}},
			PeriodSeconds: 1, TimeoutSeconds: 10, FailureThreshold: 60,
		}
		containers = append(containers, sidecar)
	}
	for _, h := range d.Settings.Hooks {
		if h.Value.At(hook.PreStart) {
			containers = append(containers, d.preStart(h.Value))
		}
	}
	return containers, nil
}

func (d *Decision) hasSidecar() bool {
	return d.Settings.Cache && d.config.Cache.Store != install.NodeStore
}

// helper returns a container of tfgate's image that passes Pod Security's restricted level by itself.
func (d *Decision) helper(name string, resources config.Quantities, volume, mountPath string) corev1.Container {
	security := &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		ReadOnlyRootFilesystem:   new(true),
		RunAsNonRoot:             new(true),
		SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
	// No UID is fixed, since some clusters assign them, unless the pod's would be root.
	if inherited := d.Pod.Spec.SecurityContext; inherited != nil {
		if inherited.RunAsUser != nil && *inherited.RunAsUser == 0 {
			security.RunAsUser = new(int64(imageUser))
		}
		if inherited.SeccompProfile != nil && inherited.SeccompProfile.Type == corev1.SeccompProfileTypeLocalhost {
			security.SeccompProfile = nil
		}
	}
	return corev1.Container{
		Name:                     name,
		Image:                    d.config.Image,
		ImagePullPolicy:          d.config.ImagePullPolicy,
		Resources:                d.fit(resources),
		SecurityContext:          security,
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		VolumeMounts:             []corev1.VolumeMount{{Name: volume, MountPath: mountPath}},
	}
}

// fit keeps a container within the pod's own resources, where it has some. The API server refuses a
// limit above the pod's, and requests that add up to more than the pod's, so the container shares those.
func (d *Decision) fit(q config.Quantities) corev1.ResourceRequirements {
	resources, ofPod := corev1.ResourceRequirements{Requests: q.Requests, Limits: q.Limits}, d.Pod.Spec.Resources
	if ofPod == nil {
		return resources
	}
	resources = *resources.DeepCopy()
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		resources.Requests[name] = resource.Quantity{Format: resource.DecimalSI}
		if most, ok := ofPod.Limits[name]; ok && most.Cmp(resources.Limits[name]) < 0 {
			resources.Limits[name] = most
		}
	}
	return resources
}

// preStart returns a pre-start hook's container, short of what withExecutorContext adds.
func (d *Decision) preStart(h *hook.Spec) corev1.Container {
	first := d.Executors[0]
	c := corev1.Container{
		Name:                     pod.HookPrefix + h.Name,
		Image:                    h.Image,
		Command:                  []string{handoff.Runner, handoff.PreStart, h.Name},
		WorkingDir:               first.WorkingDir,
		Resources:                d.fit(d.config.Resources.PreStart),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		VolumeMounts:             d.executorMounts(),
	}
	if c.Image == "" {
		c.Image, c.ImagePullPolicy = first.Image, first.ImagePullPolicy
	}
	if len(c.Name) > 63 {
		c.Name = fmt.Sprintf("%s-%.4x", c.Name[:54], sha256.Sum256([]byte(h.Name)))
	}
	return c
}

// hookContainer overlays a container with fields that are copied as they were sent.
type hookContainer struct {
	corev1.Container
	Env             json.RawMessage   `json:"env,omitempty"`
	EnvFrom         json.RawMessage   `json:"envFrom,omitempty"`
	SecurityContext json.RawMessage   `json:"securityContext,omitempty"`
	VolumeMounts    []json.RawMessage `json:"volumeMounts"`
}

// withExecutorContext gives a pre-start hook's container the first executor's variables, mounts and user.
func (d *Decision) withExecutorContext(c corev1.Container) (hookContainer, error) {
	first := d.Executors[0]
	sent, err := d.Pod.Verbatim(first.Container)
	if err != nil {
		return hookContainer{}, err
	}
	out := hookContainer{Container: c, Env: sent.Env, EnvFrom: sent.EnvFrom, SecurityContext: sent.SecurityContext}
	for i, m := range first.VolumeMounts {
		if !isOwnMount(m) && !hasMount(c.VolumeMounts, m) {
			out.VolumeMounts = append(out.VolumeMounts, sent.VolumeMounts[i])
		}
	}
	for _, m := range c.VolumeMounts {
		text, err := json.Marshal(m)
		if err != nil {
			return hookContainer{}, err
		}
		out.VolumeMounts = append(out.VolumeMounts, text)
	}
	return out, nil
}
