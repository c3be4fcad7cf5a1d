package inject_test

import (
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// Each of these pods is small, and would take hundreds of megabytes to read without a bound.
func TestCostlyPodsAreBounded(t *testing.T) {
	shell := func(line string, env ...corev1.EnvVar) []corev1.Container {
		return []corev1.Container{{Name: "cli", Command: []string{"sh", "-c", line}, Env: env}}
	}
	var doubling []corev1.Container
	for i := range 250 {
		c := corev1.Container{Name: fmt.Sprint("c", i), Command: []string{"tofu", "$(A)"}, Env: []corev1.EnvVar{{Name: "A", Value: strings.Repeat("a", 60)}}}
		for range 14 {
			c.Env = append(c.Env, corev1.EnvVar{Name: "A", Value: "$(A)$(A)"})
		}
		doubling = append(doubling, c)
	}
	g := newGate(t, nil)
	for name, containers := range map[string][]corev1.Container{
		"extra arguments": shell(strings.Repeat("tofu apply;", 2000), corev1.EnvVar{Name: "TF_CLI_ARGS", Value: strings.Repeat("a ", 15000)}),
		"doubling":        doubling,
		"brackets":        shell("tofu apply; sh -c '" + strings.Repeat("(", 32000) + "'"),
		"keywords":        shell(strings.Repeat("if ", 10000)),
		"chains":          shell("tofu apply;"+strings.Repeat(`eval "$A";`, 100), corev1.EnvVar{Name: "A", Value: strings.Repeat("cd&&", 7900) + ":"}),
		"parameters":      {{Name: "cli", Command: append([]string{"sh", "-c", strings.Repeat(`tofu "$@";`, 3000)}, strings.Fields(strings.Repeat("apply ", 20000))...)}},
	} {
		var pod corev1.Pod
		pod.Annotations, pod.Spec.Containers = map[string]string{"tfgate.dev/volumes": "apply: {volumes: [{name: a, emptyDir: {}}]}"}, containers
		text := must(json.Marshal(pod))(t)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		answer := g.validate(t, text)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc + max(after.StackSys, before.StackSys) - before.StackSys; used > 96<<20 {
			t.Errorf("%s: %d MB", name, used>>20)
		}
		if !strings.Contains(report(answer), "the phase, which can't be told") {
			t.Errorf("%s: what was not read must leave the phase unknown:\n%.300s", name, report(answer))
		}
	}
}
