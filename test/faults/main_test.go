// Package faults breaks things under a running install, while executors are being admitted.
//
// It has a cluster of its own, and its tests run one after another. test/integration has what needs
// no pods: which requests pass during an outage, and replicas that start at once.
package faults

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tfgate/tfgate/test/internal/cluster"
	"github.com/tfgate/tfgate/test/internal/kube"
)

var node *cluster.Cluster

// Each edition of the configuration names its hook and its volume's source differently, so that no
// replica would by itself admit a pod of another.
const platformConfig = `
mandatory:
  - hooks: [{name: edition-first, when: pre-plan, command: [echo, audited]}]
    volumes:
      volumes: [{name: audit, secret: {secretName: edition-first, optional: true}}]
      volumeMounts: [{name: audit, mountPath: /audit}]
`

func TestMain(m *testing.M) {
	cluster.Main(m, func(ctx context.Context, started *cluster.Cluster) error {
		node = started
		if err := node.LoadImages(ctx, "tofu"); err != nil {
			return err
		}
		_, err := node.Install(ctx, platformConfig)
		return err
	})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, condition func() error) {
	t.Helper()
	check(t, kube.Await(t.Context(), condition))
}

// kubectl runs a command in tfgate's namespace. It is split at spaces, and last is not.
func kubectl(t *testing.T, command string, last ...string) string {
	t.Helper()
	out, err := node.Kubectl(context.WithoutCancel(t.Context()), "", append(strings.Fields("-n "+kube.Namespace+" "+command), last...)...)
	check(t, err)
	return out
}

// ready returns the replicas that the Service sends to.
func ready(t *testing.T) []corev1.Pod {
	t.Helper()
	replicas, err := node.Replicas(t.Context())
	check(t, err)
	return slices.DeleteFunc(replicas, func(r corev1.Pod) bool { return !r.Status.ContainerStatuses[0].Ready })
}

// settled waits until there are two replicas, both ready and none of them as one of gone was, and returns them.
func settled(t *testing.T, gone ...corev1.Pod) (replicas []corev1.Pod) {
	t.Helper()
	await(t, func() error {
		list, err := node.CoreV1().Pods(kube.Namespace).List(t.Context(), metav1.ListOptions{LabelSelector: cluster.ReplicaLabel})
		if err != nil {
			return err
		}
		if replicas = list.Items; len(replicas) != 2 {
			return fmt.Errorf("there are %d replicas", len(replicas))
		}
		for _, r := range replicas {
			status := r.Status.ContainerStatuses
			if r.DeletionTimestamp != nil || len(status) == 0 || !status[0].Ready ||
				slices.ContainsFunc(gone, func(old corev1.Pod) bool { return old.Status.ContainerStatuses[0].ContainerID == status[0].ContainerID }) {
				return errors.New(r.Name + " is not ready, or is still to go")
			}
		}
		return nil
	})
	return replicas
}

func metric(t *testing.T, replica corev1.Pod, series string) float64 {
	t.Helper()
	value, err := node.Metric(t.Context(), replica.Name, series)
	check(t, err)
	return value
}
