package inject_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
)

// seeded makes a property test repeat itself, unless -rapid.seed asks for other cases.
func seeded(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "20240", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			must(0, f.Value.Set(value))(t)
		}
	}
}

// A generated pod comes with what a reader of its command lines would expect.
type generated struct {
	pod       corev1.Pod
	executors []string
	phase     string
}

func generate(t *rapid.T) generated {
	g := generated{phase: rapid.SampledFrom([]string{"plan", "apply", "destroy"}).Draw(t, "phase")}
	maybe := func(label string) bool { return rapid.Bool().Draw(t, label) }
	container := func(name, step string) corev1.Container {
		c := corev1.Container{Name: name, Image: "tools:1", Command: []string{"cp", "a", "b"}}
		if step != "" {
			g.executors = append(g.executors, name)
			forms := []corev1.Container{
				{Command: []string{"tofu", step}},
				{Command: []string{"/bin/terraform"}, Args: []string{"-chdir=x", step}},
				{Command: []string{"sh", "-ec"}, Args: []string{"cd /w && tofu " + step + " -input=false"}},
				{Args: []string{step}, Image: "hashicorp/terraform:1.9"},
			}
			form := rapid.SampledFrom(forms).Draw(t, "form")
			if c.Command, c.Args = form.Command, form.Args; form.Image != "" {
				c.Image = form.Image
			}
		}
		if maybe("own mount") {
			c.VolumeMounts = []corev1.VolumeMount{{Name: "own", MountPath: "/own"}}
		}
		return c
	}
	spec := &g.pod.Spec
	for i := range rapid.IntRange(0, 3).Draw(t, "init containers") {
		c := container(fmt.Sprint("init-", i), rapid.SampledFrom([]string{"", "init", "plan"}).Draw(t, "step"))
		if maybe("sidecar") {
			c.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		spec.InitContainers = append(spec.InitContainers, c)
	}
	count := rapid.IntRange(1, 3).Draw(t, "containers")
	for i, main := 0, rapid.IntRange(0, count-1).Draw(t, "main"); i < count; i++ {
		spec.Containers = append(spec.Containers, container(fmt.Sprint("main-", i), map[bool]string{true: g.phase}[i == main]))
	}
	if maybe("volumes") {
		spec.Volumes = []corev1.Volume{{Name: "own", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	}
	if maybe("pull secrets") {
		spec.ImagePullSecrets = []corev1.LocalObjectReference{{Name: rapid.SampledFrom([]string{"own", "tfgate-pull"}).Draw(t, "secret")}}
	}
	spec.TerminationGracePeriodSeconds = rapid.Ptr(rapid.Int64Range(0, 600), true).Draw(t, "grace")

	volumes := "volumes: [{name: all, projected: {sources: [{serviceAccountToken: {path: t}}]}}]\nvolumeMounts: [{name: all, mountPath: /all}]\n"
	for _, phase := range []string{"plan", "apply", "destroy"} {
		volumes += fmt.Sprintf("%s: {volumes: [{name: %[1]s, emptyDir: {sizeLimit: 0.5Gi}}], volumeMounts: [{name: %[1]s, mountPath: /%[1]s}]}\n", phase)
	}
	g.pod.Annotations = map[string]string{"tfgate.dev/volumes": volumes}
	word := must(json.Marshal("x" + rapid.StringOf(rapid.RuneFrom([]rune(`$()"'\ é<`))).Draw(t, "word")))(t)
	for key, value := range [...][2]string{
		{"hooks", fmt.Sprintf(`[{"name":"a","when":"pre-start","command":["echo",%s]},{"name":"b","when":"post-plan","script":"true"}]`, word)},
		{"providers", "cache: false"},
		{"profile", "ca,notify"},
	} {
		if maybe(fmt.Sprint("annotation ", key)) {
			g.pod.Annotations["tfgate.dev/"+value[0]] = value[1]
		}
	}
	return g
}

func TestGeneratedPods(t *testing.T) {
	seeded(t)
	gates := []gate{newGate(t, nil), newGate(t, map[string]string{"tier": "prod"})}
	rapid.Check(t, func(t *rapid.T) {
		want, g := generate(t), gates[rapid.IntRange(0, 1).Draw(t, "namespace")]
		pod := must(json.Marshal(want.pod))(t)
		checkInvariants(t, g, pod)

		spec := typed(t, g.inject(t, pod)).Spec
		started := false
		for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
			if isInjected(c) {
				if started {
					t.Errorf("%s starts after an executor", c.Name)
				}
				continue
			}
			executor := slices.Contains(want.executors, c.Name)
			started = started || executor
			for _, name := range []string{"all", "plan", "apply", "destroy", "tfgate-bin"} {
				mounted := slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == name })
				if mounted != (executor && (name == want.phase || name == "all" || name == "tfgate-bin")) {
					t.Errorf("in phase %s, %s mounts %s: %t", want.phase, c.Name, name, mounted)
				}
			}
			if wrapped := strings.HasSuffix(c.Command[0], "tfgate-runner"); wrapped != executor {
				t.Errorf("%s has the command %q", c.Name, c.Command)
			}
		}
	})
}

func FuzzAnnotations(f *testing.F) {
	f.Add("volumes: [{name: a, emptyDir: {}}]\napply: {volumeMounts: [{name: a, mountPath: /a}]}", "share: [a]", "tofu init && tofu apply")
	f.Add("a: &a [*a]", `{"cache":false}`, `for x in a; do env -i $(X) "$@"; done`)
	g := newGate(f, nil)
	f.Fuzz(func(t *testing.T, volumes, providers, line string) {
		var pod corev1.Pod
		pod.Annotations = map[string]string{"tfgate.dev/volumes": volumes, "tfgate.dev/providers": providers}
		pod.Spec.Containers = []corev1.Container{{Name: "cli", Command: []string{"sh", "-c", line}}}
		text := must(json.Marshal(pod))(t)
		if g.validate(t, text).Denied() {
			return
		}
		out := g.inject(t, text)
		if again := g.mutate(t, out); len(again.Patch) > 0 || g.verify(t, out).Denied() {
			t.Errorf("a second pass changes or refuses the pod: %v\n%s", again.Patch, report(again))
		}
	})
}
