package handler

import (
	"bytes"
	"context"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/tfgate/tfgate/inject"
	"github.com/tfgate/tfgate/policy"
	"github.com/tfgate/tfgate/webhook/internal/review"
)

// The stages of a pod's admission.
const (
	Mutating   = "mutate"
	Validating = "validate"
)

// confirmedBy is the audit annotation of a pod that only a second opinion admitted.
const confirmedBy = "confirmed-by"

// secondOpinion admits a pod that this replica refuses, if it was injected under another configuration
// or release that is or just was in force. Whoever admits it works the injection out again, so nothing
// in the pod is taken on trust. A refusal of the Terraform files stands.
func (h *Handlers) secondOpinion(ctx context.Context, stage string, req *admission.Request, own inject.Answer) (admission.Response, bool) {
	byRule := func(f policy.Finding) bool { return f.Severity == policy.Deny && f.Rule != "" }
	if !own.Denied() || !createsPod(req) || slices.ContainsFunc(own.Findings, byRule) {
		return admission.Response{}, false
	}
	// The mutating stage sees another replica's work only when it is called a second time.
	if stage == Mutating && !bytes.Contains(req.Object.Raw, []byte(`"tfgate.dev/last-applied"`)) {
		return admission.Response{}, false
	}
	response, by := h.underAny(ctx, stage, req, h.earlier()), "earlier-configuration"
	if !response.Allowed && h.Peers != nil {
		if answer := h.Peers(ctx, stage, &req.AdmissionRequest); answer != nil {
			response, by = admission.Response{AdmissionResponse: *answer}, "another-replica"
		}
	}
	response.AuditAnnotations = map[string]string{confirmedBy: by}
	return response, response.Allowed
}

// Confirm gives another replica a second opinion at one stage. It asks no further, and leaves no Event.
func (h *Handlers) Confirm(stage string) admission.HandlerFunc {
	return func(ctx context.Context, req admission.Request) admission.Response {
		if !createsPod(&req) {
			return admission.Denied("only the creation of a pod is confirmed")
		}
		return h.underAny(ctx, stage, &req, append([]*inject.Injector{h.Injector()}, h.earlier()...))
	}
}

func (h *Handlers) earlier() []*inject.Injector {
	if h.Earlier == nil {
		return nil
	}
	return h.Earlier()
}

// underAny returns the answer of the first injector that admits a pod.
func (h *Handlers) underAny(ctx context.Context, stage string, req *admission.Request, injectors []*inject.Injector) admission.Response {
	for _, in := range injectors {
		decide := in.Verify
		if stage == Mutating {
			decide = in.Mutate
		}
		switch answer, err := decide(ctx, req.Object.Raw, h.surroundings(req.Namespace)); {
		case err != nil || answer.Denied():
		case stage == Mutating:
			return patched(answer.Patch)
		default:
			return admission.Allowed("").WithWarnings(warnings(answer.Findings)...)
		}
	}
	return admission.Denied("not confirmed")
}

func createsPod(req *admission.Request) bool {
	return kindOf(req) == review.Pod && req.Operation == admissionv1.Create && req.SubResource == ""
}
