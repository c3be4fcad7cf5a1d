package inject_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestWhatInjectionRepeatsIsBounded(t *testing.T) {
	type shape struct{ containers, ownMounts, injectedMounts, pathLength, hooks, variableLength int }
	pod := func(s shape) []byte {
		mounts := func(n int, volume string) (list []corev1.VolumeMount) {
			for i := range n {
				list = append(list, corev1.VolumeMount{Name: volume, MountPath: fmt.Sprint("/", volume, i, strings.Repeat("x", s.pathLength))})
			}
			return list
		}
		var p corev1.Pod
		var hooks []string
		for i := range s.hooks {
			hooks = append(hooks, fmt.Sprintf("{name: h%d, when: pre-start, command: [x]}", i))
		}
		p.Annotations = map[string]string{
			"tfgate.dev/hooks":   "[" + strings.Join(hooks, ",") + "]",
			"tfgate.dev/volumes": "volumes: [{name: v, emptyDir: {}}]\nvolumeMounts: " + string(must(json.Marshal(mounts(s.injectedMounts, "v")))(t)),
		}
		for i := range s.containers {
			p.Spec.Containers = append(p.Spec.Containers, corev1.Container{
				Name: fmt.Sprint("c", i), Command: []string{"tofu", "plan"}, VolumeMounts: mounts(s.ownMounts, "own"),
				Env: []corev1.EnvVar{{Name: "A", Value: strings.Repeat("x", s.variableLength)}},
			})
		}
		return must(json.Marshal(p))(t)
	}
	g := newGate(t, nil)
	for s, want := range map[shape]string{
		{containers: 32, ownMounts: 32, injectedMounts: 64, hooks: 64, variableLength: 1000}: "",
		{containers: 1, variableLength: 1 << 20, hooks: 1}:                                   "",
		{containers: 257}:                                      "containers: over the limit of 256",
		{containers: 2, ownMounts: 2049}:                       "volumeMounts: over the limit of 4096",
		{containers: 1, variableLength: 1 << 20, hooks: 2}:     "too large to store",
		{containers: 1, ownMounts: 1000, hooks: 64}:            "too large to store",
		{containers: 32, injectedMounts: 50, pathLength: 1000}: "too large to store",
	} {
		if want == "" {
			if answer := g.verify(t, g.inject(t, pod(s))); answer.Denied() {
				t.Errorf("%+v: %s", s, report(answer))
			}
		} else if answer := g.mutate(t, pod(s)); answer.Patch != nil || !strings.Contains(report(g.validate(t, pod(s))), want) {
			t.Errorf("%+v: got %d operations, and %.300s", s, len(answer.Patch), report(answer))
		}
	}
}
