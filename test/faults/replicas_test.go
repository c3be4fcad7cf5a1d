package faults

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tfgate/tfgate/test/internal/cluster"
	"github.com/tfgate/tfgate/test/internal/kube"
)

const unreachable = "failed calling webhook"

func TestGracefulStopOfEitherReplica(t *testing.T) {
	tr := startTraffic(t)
	old := settled(t)
	for i, replica := range old {
		tr.connectTo(replica)
		kubectl(t, "delete --wait=false pod "+replica.Name)
		await(t, func() error {
			if now := ready(t); len(now) != 2 || now[0].Name == replica.Name || now[1].Name == replica.Name {
				return fmt.Errorf("replica %d has not been replaced", i)
			}
			return nil
		})
	}
	settled(t, old...)
	tr.burst()
}

func TestAJobGetsItsPodAfterSIGKILL(t *testing.T) {
	tr := startTraffic(t)
	jobs, pod := node.BatchV1().Jobs(tr.namespace), executor()
	_, err := jobs.Create(t.Context(), &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: "run"}, Spec: batchv1.JobSpec{
		Suspend: new(true), BackoffLimit: new(int32(0)), Template: corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec},
	}}, metav1.CreateOptions{})
	check(t, err)

	tr.mayFail.Store(true)
	killed := settled(t)
	for _, replica := range killed {
		check(t, node.Kill(t.Context(), &replica))
	}
	_, err = jobs.Patch(t.Context(), "run", types.MergePatchType, []byte(`{"spec":{"suspend":false}}`), metav1.PatchOptions{})
	check(t, err)
	pod, err = node.AwaitJob(t.Context(), tr.namespace, "run")
	check(t, err)
	logs, err := node.Logs(t.Context(), tr.namespace, pod.Name, "cli")
	if tr.edition(pod); err != nil || pod.Status.Phase != corev1.PodSucceeded || !strings.Contains(logs, "audited") {
		t.Errorf("the pod %s, %v:\n%s", pod.Status.Phase, err, logs)
	}
	if tr.refused.Load() == 0 {
		t.Error("the kill was not felt")
	}
	settled(t, killed...)
	tr.recovers()
}

func TestEveryReplicaDown(t *testing.T) {
	tr := startTraffic(t)
	// With its only node closed, the cluster can make tfgate's pods but not start them.
	kubectl(t, "cordon node")
	t.Cleanup(func() { kubectl(t, "uncordon node") })
	pods := node.CoreV1().Pods(tr.namespace)
	earlier, err := pods.Create(t.Context(), executor(), metav1.CreateOptions{})
	check(t, err)
	tr.mayFail.Store(true)
	gone := settled(t)
	kubectl(t, "delete pods --grace-period=1 --timeout="+kube.Patience.String()+" -l "+cluster.ReplicaLabel)
	await(t, func() error {
		if phases := kubectl(t, "get pods -o jsonpath={..phase} -l "+cluster.ReplicaLabel); phases != "Pending Pending" {
			return errors.New("tfgate's own pods are: " + phases)
		}
		return nil
	})

	if _, err := tr.admit(); err == nil || !strings.Contains(err.Error(), unreachable) {
		t.Errorf("an executor got %v", err)
	}
	other := executor()
	other.Annotations = nil
	check(t, tr.try("pods", other, nil))
	check(t, pods.Delete(t.Context(), earlier.Name, metav1.DeleteOptions{}))

	kubectl(t, "uncordon node")
	settled(t, gone...)
	tr.recovers()
}

func TestAPIServerRestart(t *testing.T) {
	tr := startTraffic(t)
	const restarts = "get pods -o jsonpath={..containerID} -l " + cluster.ReplicaLabel
	before := kubectl(t, restarts)
	tr.mayFail.Store(true)
	check(t, node.RestartAPIServer())
	tr.recovers()

	// Its watches have resumed: of the namespaces, and of its own Secret.
	labelled := newTenant(t)
	_, err := labelled.admit()
	check(t, err)
	kubectl(t, "label namespace "+labelled.namespace+" tfgate.dev/policy=missing")
	await(t, func() error {
		if _, err := labelled.admit(); err == nil || !strings.Contains(err.Error(), "tfgate.dev/policy") {
			return errors.Join(errors.New("the label is not in force"), err)
		}
		return nil
	})
	renew(t, "tls")
	if after := kubectl(t, restarts); after != before {
		t.Errorf("the replicas were restarted: %s, then %s", before, after)
	}
}
