// Package runner tests the built tfgate-runner from the outside, with the real CLIs. Each test installs
// it in a folder that stands for a pod. A scripted CLI is used only to inject faults and count signals.
package runner
