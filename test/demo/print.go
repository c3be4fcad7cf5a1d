package main

import (
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

func heading(text string) { fmt.Printf("\n== %s\n", text) }
func note(text string)    { fmt.Printf("\n%s\n", text) }
func command(text string) { fmt.Printf("\n$ %s\n", text) }

func quote(text string) {
	for line := range strings.Lines(strings.TrimSpace(text) + "\n") {
		fmt.Print("    ", line)
	}
}

// telling matches what tfgate and hooks write, and the CLI's milestones.
var telling = regexp.MustCompile(`^(tfgate|\[|- (Install|Using)|Plan:|Apply complete|Destroy complete|packages =)|: Creation complete|: Destruction complete|local-exec\)`)

func excerpt(logs string) {
	skipping := false
	for line := range strings.Lines(logs) {
		switch {
		case telling.MatchString(line):
			quote(line)
			skipping = false
		case !skipping && strings.TrimSpace(line) != "":
			quote("...")
			skipping = true
		}
	}
}

func describe(pod *corev1.Pod) {
	var containers, mounts []string
	for _, c := range pod.Spec.InitContainers {
		if c.RestartPolicy != nil {
			c.Name += " (sidecar)"
		}
		containers = append(containers, c.Name)
	}
	for _, m := range pod.Spec.Containers[0].VolumeMounts {
		if !strings.HasPrefix(m.Name, "kube-api-access") {
			mounts = append(mounts, m.MountPath)
		}
	}
	note("Pod " + pod.Name + ", as admitted:")
	quote("init containers: " + strings.Join(containers, ", ") + "\nmounts:          " + strings.Join(mounts, ", "))
}
