package handler

import (
	"encoding/json"
	"net/http"

	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// operation is a jsonpatch.Operation without that type's own encoder, whose output is scanned a second time.
type operation struct {
	Operation string `json:"op"`
	Path      string `json:"path"`
	Value     any    `json:"value,omitempty"`
}

// patched admits an object with these changes, of which there may be none.
func patched(patch []jsonpatch.Operation) admission.Response {
	response := admission.Allowed("")
	if len(patch) == 0 {
		return response
	}
	operations := make([]operation, len(patch))
	for i, op := range patch {
		operations[i] = operation(op)
	}
	text, err := json.Marshal(operations)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	response.Patch, response.PatchType = text, new(admissionv1.PatchTypeJSONPatch)
	return response
}
