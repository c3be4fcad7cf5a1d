// Package handler answers the API server's admission requests.
package handler

import (
	"context"
	"fmt"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/tfgate/tfgate/inject"
	"github.com/tfgate/tfgate/webhook/internal/review"
)

// A Cluster is all that admission reads. Nothing here writes, so a dry run has no side effect.
type Cluster interface {
	NamespaceLabels(ctx context.Context, name string) (map[string]string, error)
	// ConfigMap returns nil if there is none.
	ConfigMap(ctx context.Context, namespace, name string) (*corev1.ConfigMap, error)
}

// Handlers holds what both stages need.
type Handlers struct {
	// Injector returns the injector of the configuration in force.
	Injector func() *inject.Injector
	Cluster  Cluster
}

// Mutate injects an executor pod that is being created.
func (h *Handlers) Mutate(ctx context.Context, req admission.Request) admission.Response {
	if kindOf(&req) != review.Pod || req.Operation != admissionv1.Create || req.SubResource != "" {
		return admission.Allowed("")
	}
	s, err := h.surroundings(ctx, req.Namespace)
	if err != nil {
		return respond(inject.Answer{}, err)
	}
	in := h.Injector()
	answer, err := in.Mutate(req.Object.Raw, s)
	if err == nil && answer.Denied() {
		// A refused pod never reaches the validating stage, so that stage's findings join this answer.
		answer, err = in.Validate(ctx, req.Object.Raw, s)
	}
	if err != nil || answer.Denied() {
		return respond(answer, err)
	}
	return admission.Patched("", answer.Patch...) // the validating stage gives the warnings
}

// Validate checks pods, workloads' templates and labelled ConfigMaps.
func (h *Handlers) Validate(ctx context.Context, req admission.Request) admission.Response {
	return respond(h.validate(ctx, &req))
}

func (h *Handlers) validate(ctx context.Context, req *admission.Request) (inject.Answer, error) {
	object := review.Object{Kind: kindOf(req), JSON: req.Object.Raw}
	switch {
	case req.Operation == admissionv1.Create:
	case req.Operation != admissionv1.Update:
		return inject.Answer{}, nil
	case object.Kind == review.Pod:
		return inject.ValidateUpdate(req.OldObject.Raw, object.JSON)
	default:
		if unchanged, err := review.Unchanged(object, req.OldObject.Raw); unchanged || err != nil {
			return inject.Answer{}, err
		}
	}
	s, err := h.surroundings(ctx, req.Namespace)
	if err != nil {
		return inject.Answer{}, err
	}
	if object.Kind == review.Pod {
		return h.Injector().Verify(ctx, object.JSON, s)
	}
	answer, _, err := review.Validate(ctx, h.Injector(), object, s)
	return answer, err
}

func kindOf(req *admission.Request) schema.GroupKind {
	return schema.GroupKind{Group: req.Kind.Group, Kind: req.Kind.Kind}
}

func (h *Handlers) surroundings(ctx context.Context, namespace string) (inject.Surroundings, error) {
	labels, err := h.Cluster.NamespaceLabels(ctx, namespace)
	if err != nil {
		return inject.Surroundings{}, fmt.Errorf("reading namespace %q: %w", namespace, err)
	}
	return inject.Surroundings{
		Namespace: namespace, Labels: labels, Now: time.Now(),
		ConfigMap: func(ctx context.Context, name string) (*corev1.ConfigMap, error) {
			configMap, err := h.Cluster.ConfigMap(ctx, namespace, name)
			if err != nil {
				return nil, fmt.Errorf("reading ConfigMap %q: %w", name, err)
			}
			return configMap, nil
		},
	}, nil
}

// respond refuses what could not be checked.
func respond(answer inject.Answer, err error) admission.Response {
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, fmt.Errorf("tfgate could not check this object: %w", err))
	}
	response := admission.Allowed("")
	if answer.Denied() {
		response = admission.Denied(denial(answer.Findings))
	}
	return response.WithWarnings(warnings(answer.Findings)...)
}
