// Package event makes the Events that admission leaves on objects.
package event

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Warning returns an Event about an object. It is named for the object and the occasion, so that the
// API server keeps only the first of those that share both.
func Warning(about corev1.ObjectReference, occasion, reason, message string) *corev1.Event {
	now := metav1.Now()
	return &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cmp.Or(about.Namespace, metav1.NamespaceDefault),
			Name:      fmt.Sprintf("tfgate.%.12x", sha256.Sum256([]byte(string(about.UID)+occasion))),
		},
		InvolvedObject: about, Type: corev1.EventTypeWarning, Reason: reason, Message: message,
		Source: corev1.EventSource{Component: "tfgate"}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}
}
