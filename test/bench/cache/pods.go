package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tfgate/tfgate/test/bench/internal/report"
	"github.com/tfgate/tfgate/test/internal/cluster"
	"github.com/tfgate/tfgate/test/internal/image"
	"github.com/tfgate/tfgate/test/internal/kube"
)

const namespace = "bench"

// measurePods reports the time from a pod's creation to its completion, for `tofu init`.
func measurePods(ctx context.Context, rounds int) error {
	if err := cluster.Available(); err != nil {
		fmt.Println("pods are left out:", err)
		return nil // no target rests on them
	}
	fmt.Println("pods: starting a cluster")
	node, err := cluster.Start(ctx)
	if err != nil {
		return err
	}
	defer node.Stop()
	if err := prepareCluster(ctx, node); err != nil {
		return err
	}
	table := report.Table()
	defer table.Flush()
	fmt.Fprintln(table, "pod running tofu init\tcreation to completion\tfaster than plain\truns")
	var plain float64
	for _, row := range []struct {
		name, config, says string
		rounds             int
	}{
		{"plain", "", "Installed hashicorp/aws", rounds},
		{"emptyDir, cold cluster cache", "", "(miss", 1},
		{"emptyDir, warm cluster cache", "", "(miss", rounds},
		{"claim, cold", "cache: {claimName: providers}", "(miss", 1},
		{"claim, warm", "cache: {claimName: providers}", "(hit", rounds},
		{"node store, cold", "cache: {store: node}", "(miss", 1},
		{"node store, warm", "cache: {store: node}", "(hit", rounds},
	} {
		if _, err := node.Install(ctx, row.config, "node-store"); err != nil {
			return err
		}
		var runs []float64
		for range row.rounds {
			seconds, err := runPod(ctx, node, row.name != "plain", row.says)
			if err != nil {
				return fmt.Errorf("%s: %w", row.name, err)
			}
			runs = append(runs, seconds)
		}
		if plain == 0 {
			plain = report.Median(runs)
		}
		fmt.Fprintf(table, "%s\t%.1f s\t%.1fx\t%.1f\n", row.name, report.Median(runs), plain/report.Median(runs), runs)
	}
	return nil
}

func prepareCluster(ctx context.Context, node *cluster.Cluster) error {
	claim := filepath.Join(node.Dir, "claim")
	if err := errors.Join(node.LoadImages(ctx, "tofu"), node.Registry.Prepare("hashicorp/aws"), os.Mkdir(claim, 0o777), os.Chmod(claim, 0o777)); err != nil {
		return err
	}
	if _, err := node.NewNamespace(ctx, metav1.ObjectMeta{Name: namespace}); err != nil {
		return err
	}
	_, err := node.Kubectl(ctx, fmt.Sprintf(`
{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"module"},"data":{"main.tf":%q,"roots.pem":%q}}
{"apiVersion":"v1","kind":"PersistentVolume","metadata":{"name":"providers"},
 "spec":{"capacity":{"storage":"10Gi"},"accessModes":["ReadWriteMany"],"hostPath":{"path":%q}}}
{"apiVersion":"v1","kind":"PersistentVolumeClaim","metadata":{"name":"providers"},
 "spec":{"resources":{"requests":{"storage":"10Gi"}},"accessModes":["ReadWriteMany"],"storageClassName":"","volumeName":"providers"}}`,
		module, node.RegistryCA, claim), "create", "-n", namespace, "-f", "-")
	return err
}

func runPod(ctx context.Context, node *cluster.Cluster, injected bool, says string) (float64, error) {
	pods := node.CoreV1().Pods(namespace)
	syscall.Sync()
	start := time.Now()
	pod, err := pods.Create(ctx, initPod(injected), metav1.CreateOptions{})
	if err != nil {
		return 0, err
	}
	name := pod.Name
	err = kube.Await(ctx, func() (err error) {
		if pod, err = pods.Get(ctx, name, metav1.GetOptions{}); err == nil && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
			err = fmt.Errorf("the pod is %s", pod.Status.Phase)
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	seconds := time.Since(start).Seconds()
	if logs, _ := node.Logs(ctx, namespace, name, "cli"); pod.Status.Phase != corev1.PodSucceeded || !strings.Contains(logs, says) {
		return 0, fmt.Errorf("the pod is %s, and should have said %q:\n%s", pod.Status.Phase, says, logs)
	}
	_, err = node.Kubectl(ctx, "", "delete", "pod", "-n", namespace, name)
	return seconds, err
}

func initPod(injected bool) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "init-"},
		Spec: corev1.PodSpec{
			RestartPolicy: corev1.RestartPolicyNever,
			Containers: []corev1.Container{{
				Name: "cli", Image: image.Tofu, WorkingDir: "/work", Command: []string{"sh", "-c", "cp /module/main.tf . && tofu init -no-color"},
				Env:          []corev1.EnvVar{{Name: "CHECKPOINT_DISABLE", Value: "1"}, {Name: "SSL_CERT_FILE", Value: "/module/roots.pem"}},
				VolumeMounts: []corev1.VolumeMount{{Name: "work", MountPath: "/work"}, {Name: "module", MountPath: "/module"}},
			}},
			Volumes: []corev1.Volume{
				{Name: "work", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
				{Name: "module", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
					LocalObjectReference: corev1.LocalObjectReference{Name: "module"},
				}}},
			},
		},
	}
	if injected {
		pod.Annotations = map[string]string{"tfgate.dev/inject": "true"}
	}
	return pod
}
