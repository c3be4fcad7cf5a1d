package faults

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tfgate/tfgate/test/internal/image"
	"github.com/tfgate/tfgate/test/internal/kube"
)

// edit changes the configuration's ConfigMap. No running replica sees that until it is delivered.
func edit(t *testing.T, pattern, replacement string) {
	t.Helper()
	configMaps := node.CoreV1().ConfigMaps(kube.Namespace)
	configMap, err := configMaps.Get(t.Context(), "tfgate", metav1.GetOptions{})
	check(t, err)
	configMap.Data["config.yaml"] = regexp.MustCompile(pattern).ReplaceAllString(configMap.Data["config.yaml"], replacement)
	_, err = configMaps.Update(t.Context(), configMap, metav1.UpdateOptions{})
	check(t, err)
}

func newEdition(t *testing.T) string {
	name := fmt.Sprint("edition-", time.Now().UnixMilli())
	edit(t, `edition-\w+`, name)
	return name
}

// deliver has the kubelet refresh one replica's file, as it does when the pod changes, and otherwise a minute after it last did.
func deliver(t *testing.T, replica corev1.Pod, valid float64) {
	t.Helper()
	await(t, func() error {
		kubectl(t, "annotate --overwrite pod "+replica.Name, fmt.Sprint("nudge=", time.Now().UnixNano()))
		if metric(t, replica, "tfgate_config_valid") != valid {
			return errors.New(replica.Name + " has not read the file")
		}
		return nil
	})
}

func (tr *traffic) allGet(edition string) {
	tr.Helper()
	tr.burst()
	for range 10 {
		if got, err := tr.admit(); got != edition {
			tr.Fatalf("got %q, want %q: %v", got, edition, err)
		}
	}
}

func TestManifestsAppliedAgain(t *testing.T) {
	tr := startTraffic(t)
	for _, how := range []string{"apply", "apply --server-side --force-conflicts", "apply"} {
		kubectl(t, how+" -k", filepath.Join(node.Dir, "overlay"))
		tr.burst()
	}
}

func TestBadEditThenGood(t *testing.T) {
	tr := startTraffic(t)
	replicas := settled(t)
	// The kubelet may refresh the second replica's file by itself, before any pod has met both configurations.
	for range 5 {
		if tr.badThenGood(replicas[0], replicas[1]) {
			return
		}
	}
	t.Error("no pod went from each replica to the other")
}

// badThenGood reports whether pods went both ways while only first had the good edit.
func (tr *traffic) badThenGood(first, second corev1.Pod) (crossed bool) {
	t := tr.T
	was, err := tr.admit()
	check(t, err)
	edit(t, "mandatory:", "mandatroy:")
	edition := newEdition(t)
	deliver(t, second, 0)
	deliver(t, first, 0)
	tr.allGet(was)
	tr.connectTo(first)
	tr.connectTo(second)

	edit(t, "mandatroy:", "mandatory:")
	deliver(t, first, 1)
	for bursts := 0; bursts < 10 && !crossed; bursts++ {
		tr.burst()
		crossed = metric(t, first, `tfgate_admissions_confirmed_total{by="earlier-configuration"}`) > 0 &&
			metric(t, second, `tfgate_admissions_confirmed_total{by="another-replica"}`) > 0
	}
	deliver(t, second, 1)
	tr.allGet(edition)
	return crossed
}

// The new replicas inject something else from the start, and never knew what the old ones inject.
func TestRollingUpgrade(t *testing.T) {
	const next = "docker.io/library/tfgate-next:v2"
	tr := startTraffic(t)
	old := settled(t)
	check(t, node.Tag(t.Context(), "docker.io/library/"+image.Tag, next))
	edit(t, `(?m)^image: .*`, "image: "+next)
	edition := newEdition(t)
	kubectl(t, "set image deployment/tfgate tfgate="+next)
	// Each new replica gets its share of the connections as soon as it is ready, beside an old one.
	connected := map[string]bool{}
	await(t, func() error {
		for _, replica := range ready(t) {
			if replica.Spec.Containers[0].Image == next && !connected[replica.Name] {
				connected[replica.Name] = true
				tr.connectTo(replica)
			}
		}
		if len(connected) < 2 {
			return errors.New("the new replicas are not ready")
		}
		return nil
	})
	for _, replica := range settled(t, old...) {
		t.Logf("%s had %v pods confirmed", replica.Name, metric(t, replica, `tfgate_admissions_confirmed_total{by="another-replica"}`))
	}
	tr.allGet(edition)
}
