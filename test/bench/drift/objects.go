package main

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/tfgate/tfgate/test/internal/apiserver"
)

const (
	namespace = "bench"
	editEvery = 21 // shares no factor with the number of kinds, so each kind gets its edits
)

var kinds = []struct {
	resource       schema.GroupVersionResource
	manifest, edit string
}{
	{schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"},
		`{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"NAME","labels":{"app":"NAME","team":"shop"}},"spec":{"replicas":2,
		"selector":{"matchLabels":{"app":"NAME"}},"template":{"metadata":{"labels":{"app":"NAME"}},"spec":{"containers":[{"name":"web","image":"web:1",
		"args":["serve","--port=8080"],"ports":[{"containerPort":8080}],"env":[{"name":"MODE","value":"live"},{"name":"NAME","value":""},
		{"name":"TOKEN","valueFrom":{"secretKeyRef":{"name":"NAME","key":"token"}}}],"readinessProbe":{"httpGet":{"path":"/ready","port":8080}},
		"resources":{"requests":{"cpu":"0.5","memory":"256Mi"}},"volumeMounts":[{"name":"config","mountPath":"/config"}]},{"name":"log","image":"log:1"}],
		"volumes":[{"name":"config","configMap":{"name":"NAME"}}]}}}}`,
		`{"spec":{"template":{"spec":{"containers":[{"name":"web","image":"web:2"}]}}}}`},
	{schema.GroupVersionResource{Version: "v1", Resource: "configmaps"},
		`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"NAME"},"data":{"mode":"live","app.conf":"` + strings.Repeat(`setting = value\n`, 40) + `"}}`,
		`{"data":{"mode":"debug"}}`},
	{schema.GroupVersionResource{Version: "v1", Resource: "secrets"},
		`{"apiVersion":"v1","kind":"Secret","metadata":{"name":"NAME"},"stringData":{"token":"not-a-real-one"}}`,
		`{"stringData":{"token":"another"}}`},
	{schema.GroupVersionResource{Group: "autoscaling", Version: "v2", Resource: "horizontalpodautoscalers"},
		`{"apiVersion":"autoscaling/v2","kind":"HorizontalPodAutoscaler","metadata":{"name":"NAME"},"spec":{"maxReplicas":5,
		"scaleTargetRef":{"apiVersion":"apps/v1","kind":"Deployment","name":"NAME"},
		"metrics":[{"type":"Resource","resource":{"name":"cpu","target":{"type":"Utilization","averageUtilization":60}}}]}}`,
		`{"spec":{"maxReplicas":9}}`},
}

// populate stores objects as `kubectl apply` does, the dearest way to compare, and edits some as `kubectl edit` does.
func populate(ctx context.Context, server *apiserver.Server, client dynamic.Interface, objects int) (edited int, _ error) {
	if _, err := server.Kubectl(ctx, "", "create", "namespace", namespace); err != nil {
		return 0, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for i := range objects {
		k, name, edit := kinds[i%len(kinds)], fmt.Sprintf("app-%05d", i/len(kinds)), i%editEvery == 0
		if edit {
			edited++
		}
		group.Go(func() error {
			var object unstructured.Unstructured
			if err := object.UnmarshalJSON([]byte(strings.ReplaceAll(k.manifest, "NAME", name))); err != nil {
				return err
			}
			applied, err := object.MarshalJSON()
			if err != nil {
				return err
			}
			object.SetAnnotations(map[string]string{corev1.LastAppliedConfigAnnotation: string(applied)})
			resource := client.Resource(k.resource).Namespace(namespace)
			if _, err = resource.Create(ctx, &object, metav1.CreateOptions{FieldManager: "kubectl-client-side-apply"}); err != nil || !edit {
				return err
			}
			_, err = resource.Patch(ctx, name, types.StrategicMergePatchType, []byte(k.edit), metav1.PatchOptions{FieldManager: "kubectl-edit"})
			return err
		})
	}
	return edited, group.Wait()
}
