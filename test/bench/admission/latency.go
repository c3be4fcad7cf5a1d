package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	rounds       = 6
	medianTarget = 1.10
	p99Target    = 1.25
)

var sides = []string{gated, floor, floorLone}

func (l *lab) latency(ctx context.Context, pods int) error {
	fmt.Printf(`
Creating pods through a real API server: %d for each webhook in each row, in %d rounds that take turns.
The floor has the same mutating and validating registrations as tfgate, so it gets the same calls. It replays tfgate's
patch, and decodes and reads nothing. The last column, which has no target, is against a floor with no validating call.
The clients, the API server, etcd and the webhooks share this machine, and etcd does not wait for its disk.
`, pods/rounds*rounds, rounds)
	return errors.Join(
		l.rows(ctx, "A pod that mounts no ConfigMap", l.cloning, pods/rounds),
		l.rows(ctx, "A pod that mounts two ConfigMaps, which tfgate reads from the API server each time", l.mounting, pods/rounds))
}

func (l *lab) rows(ctx context.Context, title string, pod *corev1.Pod, each int) error {
	stop, err := l.startFloor(ctx, pod)
	if err != nil {
		return err
	}
	defer stop()
	for _, namespace := range sides { // to warm up
		if _, err := l.create(ctx, namespace, pod, 10, each/2); err != nil {
			return err
		}
	}
	const cpu = "process_cpu_seconds_total"
	calls, callsErr := l.calls()
	seconds, err := l.replica.Metric(cpu)
	if err := errors.Join(callsErr, err); err != nil {
		return err
	}

	fmt.Printf("\n%s\n%7s %-6s %10s %9s %6s %7s %-6s %17s\n", title, "clients", "", "tfgate, ms", "floor, ms", "ratio", "target", "", "to mutating alone")
	created := 0.0
	for _, clients := range []int{1, 10, 50} {
		times := map[string][]float64{}
		for turn := range rounds * len(sides) {
			namespace := sides[(turn+turn/len(sides))%len(sides)] // each round starts with the next side
			more, err := l.create(ctx, namespace, pod, clients, each)
			if err != nil {
				return err
			}
			times[namespace] = append(times[namespace], more...)
		}
		created += float64(len(times[gated]))
		row := func(name string, q, target float64) {
			ours, theirs := quantile(times[gated], q), quantile(times[floor], q)
			fmt.Printf("%7d %-6s %10.2f %9.2f %5.2fx %6.2fx %-6s %16.2fx\n",
				clients, name, ours, theirs, ours/theirs, target, l.judge(ours/theirs, target), ours/quantile(times[floorLone], q))
		}
		row("median", 0.5, medianTarget)
		row("p99", 0.99, p99Target)
	}
	callsAfter, callsErr := l.calls()
	secondsAfter, err := l.replica.Metric(cpu)
	fmt.Printf("For each pod, tfgate answered %.1f calls and used %.2f ms of CPU.\n", (callsAfter-calls)/created, (secondsAfter-seconds)*1000/created)
	return errors.Join(callsErr, err)
}

// create stores n pods, and returns the milliseconds that each took.
func (l *lab) create(ctx context.Context, namespace string, pod *corev1.Pod, clients, n int) ([]float64, error) {
	times := make([]float64, n)
	return times, inParallel(clients, n, func(i int) error {
		distinct := l.distinct(pod)
		start := time.Now()
		_, err := l.CoreV1().Pods(namespace).Create(ctx, distinct, metav1.CreateOptions{})
		times[i] = time.Since(start).Seconds() * 1000
		return err
	})
}

// distinct returns a pod with a comment of its own in each annotation. It takes the same patch, but nothing that
// tfgate might remember of an earlier pod helps with it.
func (l *lab) distinct(pod *corev1.Pod) *corev1.Pod {
	copied, comment := *pod, fmt.Sprintf("# %d\n", l.created.Add(1))
	copied.Annotations = maps.Clone(pod.Annotations)
	copied.Annotations["tfgate.dev/volumes"] += comment
	copied.Annotations["tfgate.dev/hooks"] += comment
	return &copied
}
