package handler

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// APICluster reads a real cluster. Namespaces' labels are watched. ConfigMaps are read when a pod
// mounts them, and never kept, so memory does not grow with the cluster.
type APICluster struct {
	Cached, Live client.Reader
}

// NamespaceMetadata returns an empty object of the type that APICluster watches.
func NamespaceMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
}

// NamespaceLabels implements Cluster.
func (c APICluster) NamespaceLabels(ctx context.Context, name string) (map[string]string, error) {
	namespace, key := NamespaceMetadata(), client.ObjectKey{Name: name}
	if c.Cached.Get(ctx, key, namespace) != nil { // a namespace made a moment ago may not have arrived
		if err := c.Live.Get(ctx, key, namespace); err != nil {
			return nil, err
		}
	}
	return namespace.Labels, nil
}

// ConfigMap implements Cluster.
func (c APICluster) ConfigMap(ctx context.Context, namespace, name string) (*corev1.ConfigMap, error) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil, nil
	}
	var configMap corev1.ConfigMap
	if err := c.Live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &configMap); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return &configMap, nil
}
