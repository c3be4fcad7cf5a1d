package doctor

import (
	"strings"
	"testing"
)

func TestVersions(t *testing.T) {
	for text, want := range map[string]Status{
		"v1.29.15": Failed, "v1.29.4-gke.1043002": Failed, "v1.30.0": OK, "v1.30.0-eks-036c24b": OK, "v1.31.5+k3s1": OK, "v2.0.0": OK, "": Unknown,
	} {
		if got := checkVersion(text); got.Status != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestTextHoldsNoControlCharacter(t *testing.T) {
	var out strings.Builder
	err := Report{failed("a\x1b[2J", "b\nok").with("c\r")}.WriteText(&out)
	if err != nil || strings.ContainsAny(out.String(), "\x1b\r") || strings.Contains(out.String(), "\nok") {
		t.Errorf("%q, %v", &out, err)
	}
}

func TestRemedyFitsTheFailure(t *testing.T) {
	const call = `failed calling webhook "inject.tfgate.dev": Post "https://tfgate.tfgate-system.svc:443/mutate?timeout=10s": `
	for cause, want := range map[string]string{
		"context deadline exceeded":                   "port 9443",
		"x509: certificate signed by unknown":         "certificate",
		`no endpoints available for service "tfgate"`: "replica ready",
	} {
		if got := whyUnreachable(call + cause); !strings.Contains(got, want) {
			t.Errorf("%s: %s", cause, got)
		}
	}
}
