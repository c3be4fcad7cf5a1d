package handler

import (
	"context"
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/tfgate/tfgate/policy"
	"github.com/tfgate/tfgate/webhook/internal/review"
)

// Rehearse is Validate where no mutating stage is registered: a pod need not carry its injection, and no Event is left.
func (h *Handlers) Rehearse(ctx context.Context, req admission.Request) admission.Response {
	req.DryRun = new(true)
	if kindOf(&req) != review.Pod || req.Operation != admissionv1.Create {
		return h.Validate(ctx, req)
	}
	injected := h.Mutate(ctx, req)
	if !injected.Allowed {
		return injected
	}
	answer, err := h.Injector().Validate(ctx, req.Object.Raw, h.surroundings(req.Namespace))
	if len(injected.Patch) > 0 {
		notice := policy.Finding{Severity: policy.Warn, Message: "tfgate only warns here, so this pod gets no volumes, hooks or cache from it"}
		answer.Findings = append([]policy.Finding{notice}, answer.Findings...)
	}
	return h.respond(ctx, &req, answer, err)
}

// OnlyWarn admits whatever handle refuses, with the reasons as warnings.
func OnlyWarn(handle admission.HandlerFunc) admission.HandlerFunc {
	return func(ctx context.Context, req admission.Request) admission.Response {
		response := survive(ctx, req, handle)
		if response.Allowed {
			return response
		}
		var findings []policy.Finding
		for _, reason := range reasons(response.Result.Message) {
			findings = append(findings, policy.Finding{Severity: policy.Warn, Message: "tfgate would refuse this: " + reason})
		}
		for _, warning := range response.Warnings {
			findings = append(findings, policy.Finding{Severity: policy.Warn, Message: warning})
		}
		return admission.Allowed("").WithWarnings(warnings(findings)...)
	}
}

// survive catches a panic, which the server would otherwise turn into a refusal. Its text may hold a value, so it is not shown.
func survive(ctx context.Context, req admission.Request, handle admission.HandlerFunc) (response admission.Response) {
	defer func() {
		if cause := recover(); cause != nil {
			response = admission.Errored(http.StatusInternalServerError, fmt.Errorf("tfgate could not check this object (%T); report it as a bug", cause))
		}
	}()
	return handle(ctx, req)
}
