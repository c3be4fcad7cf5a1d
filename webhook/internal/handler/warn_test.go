package handler

import (
	"context"
	"errors"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

func TestOnlyWarnAdmitsWhatCannotBeChecked(t *testing.T) {
	down := errors.New("the API server is down")
	for name, handle := range map[string]admission.HandlerFunc{
		"namespace": handlers(t, brokenCluster{namespaces: down}).Rehearse,
		"ConfigMap": handlers(t, brokenCluster{configMaps: down}).Rehearse,
		"panic":     func(context.Context, admission.Request) admission.Response { panic(down) },
	} {
		response := OnlyWarn(handle)(t.Context(), request("", "Pod", template, ""))
		said := strings.Join(response.Warnings, "")
		if !response.Allowed || response.Patch != nil || said == "" || strings.Contains(said, down.Error()) == (name == "panic") {
			t.Errorf("%s: got %v", name, response)
		}
	}
}
