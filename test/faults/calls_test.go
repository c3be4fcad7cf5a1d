package faults

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestAPodIsMutatedOnceAndKeepsItsTokenToItself(t *testing.T) {
	replicas, tenant := settled(t), newTenant(t)
	mutations := func() (sum float64) {
		for _, replica := range replicas {
			sum += metric(t, replica, `tfgate_admission_duration_seconds_count{stage="mutate"}`)
		}
		return sum
	}
	var pod corev1.Pod
	before := mutations()
	check(t, tenant.try("pods", executor(), &pod))
	if calls := mutations() - before; calls != 1 || tenant.edition(&pod) == "" {
		t.Errorf("the mutating webhook was called %v times", calls)
	}
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		has := slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return strings.HasPrefix(m.Name, "kube-api-access-") })
		if has != (c.Name == "cli") {
			t.Errorf("container %s has the token: %t", c.Name, has)
		}
	}
}
