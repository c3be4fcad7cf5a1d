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
		if !response.Allowed || response.Patches != nil || !strings.Contains(strings.Join(response.Warnings, ""), down.Error()) {
			t.Errorf("%s: got %v", name, response)
		}
	}
}
