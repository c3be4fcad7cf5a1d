package inject_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestOnlyHooksGetTheExecutorsToken(t *testing.T) {
	const dir = "/var/run/secrets/kubernetes.io/serviceaccount"
	pod := `
metadata:
  annotations:
    tfgate.dev/hooks: "[{name: first, when: pre-start, command: [x]}]"
    tfgate.dev/providers: "local: [{source: example.local/acme/thing, version: 1.0.0, path: /thing, image: thing}]"
spec:
  volumes: [{name: token, projected: {}}]
  containers: [{name: cli, command: [tofu, plan], volumeMounts: [{name: token, mountPath: ` + dir + `}]}]`
	g := newGate(t, nil)
	mounted := func(pod []byte) (volumes []string) {
		for _, c := range typed(t, pod).Spec.InitContainers {
			if i := slices.IndexFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == dir }); i >= 0 {
				volumes = append(volumes, c.VolumeMounts[i].Name)
			}
		}
		return volumes
	}
	injected := g.inject(t, fromYAML(t, pod))
	if got := mounted(injected); !slices.Equal(got, []string{"tfgate-bin", "tfgate-bin", "tfgate-bin", "token"}) {
		t.Errorf("the init containers have %v in the token's place", got)
	}
	if got := mounted(g.inject(t, fromYAML(t, strings.Replace(pod, dir, "/elsewhere", 1)))); got != nil {
		t.Errorf("with no token, the init containers have %v in its place", got)
	}

	// Another webhook may give them the token after all.
	given := patched(t, injected, `[{op: replace, path: /spec/initContainers/0/volumeMounts/1/name, value: token}]`)
	for _, pod := range [][]byte{injected, given} {
		if again, verified := g.mutate(t, pod), g.verify(t, pod); len(again.Patch) > 0 || verified.Denied() {
			t.Errorf("a second pass gives %v, and validating gives %s", again.Patch, report(verified))
		}
	}
}
