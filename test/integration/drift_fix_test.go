package integration

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestFixTouchesOnlyWhatDrifted(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, nil)
	manifests := strings.Replace(driftDeployment, "replicas: 2", "replicas: 2\n  strategy: {type: Recreate}", 1) + `---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: web}, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
---
` + strings.Replace(driftHPA, "Deployment", "StatefulSet", 1)
	tenant.admitted(manifests, "apply -f -")
	tenant.admitted("", "rollout restart deploy/web")
	tenant.admitted("", "patch deploy/web --field-manager mesh -p", `{"spec":{"template":{"spec":{"containers":[{"name":"proxy","image":"proxy"}]}}}}`)
	state := func() string {
		return tenant.admitted("", "get deploy,svc,role,hpa -o", `jsonpath={range .items[*]}{.metadata.labels}{.metadata.annotations}{.spec}{.rules}{"\n"}{end}`)
	}
	before := state()

	tenant.admitted("", "scale deploy/web --replicas 9")
	tenant.admitted("", "set env deploy/web -c web A- B- D=d")
	tenant.admitted("", "patch deploy/web -p", `{"metadata":{"labels":null},"spec":{"strategy":{"type":"RollingUpdate"},"template":{"spec":{"nodeSelector":null,
		"volumes":[{"name":"v","emptyDir":{}}],"containers":[{"name":"log","readinessProbe":{"httpGet":{"port":1}}},{"name":"debug","image":"sh"}]}}}}`)
	tenant.admitted("", "patch svc/web -p", `{"spec":{"type":"LoadBalancer"}}`)
	tenant.admitted("", "patch role/web --type json -p", `[{"op":"add","path":"/rules/0/resourceNames","value":["one"]},{"op":"add","path":"/rules/0/verbs/-","value":"delete"}]`)
	tenant.admitted("", "patch hpa/web --field-manager script -p",
		`{"spec":{"metrics":[{"type":"Pods","pods":{"metric":{"name":"m"},"target":{"type":"AverageValue","averageValue":"1"}}}]}}`)

	contains(t, tenant.drift(0, "", "--fix"), "4 drifted, 4 fixed")
	// The strategic patch above put the containers that it named first, which is no drift.
	tenant.admitted("", "patch deploy/web --field-manager mesh -p", `{"spec":{"template":{"spec":{"$setElementOrder/containers":[{"name":"proxy"},{"name":"web"},{"name":"log"}]}}}}`)
	if diff := cmp.Diff(before, state()); diff != "" {
		t.Errorf("after the fix (-before +after):\n%s", diff)
	}
	tenant.drifted(manifests, "-f -")
	tenant.admitted(strings.Replace(manifests, "replicas: 2", "replicas: 3", 1), "apply -f -")
	tenant.drifted("", "")
}

func TestFixFailsOnAConcurrentChange(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, nil)
	tenant.admitted(driftDeployment, "apply -f -")
	tenant.admitted("", "scale deploy/web --replicas 3")
	var patches atomic.Int32
	racing := tenant.through(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPatch && patches.Add(1) == 1 {
			if _, err := tenant.try("", "scale deploy/web --replicas 4"); err != nil {
				t.Error(err)
			}
		}
		return false
	})
	contains(t, tenant.drift(2, "", "deploy/web --fix "+racing), "nothing was changed: someone changed it at the same time", "live 3 (not fixed)")
	contains(t, tenant.admitted("", "get deploy/web -o", "jsonpath=[{.spec.replicas}]"), "[4]")
}

func TestFixKeepsARefusalOfASecretToItself(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, nil)
	tenant.admitted(driftSecret, "apply -f -")
	tenant.admitted("", "patch secret/db -p", `{"data":{"host":null}}`)
	quoting := tenant.through(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPatch {
			answer(w, http.StatusForbidden, `"reason":"Forbidden","message":"a webhook denies hunter"`)
		}
		return r.Method == http.MethodPatch
	})
	out := tenant.drift(2, "", "secret/db --fix "+quoting)
	contains(t, out, "403 Forbidden")
	tenant.keepsSecrets(out)
}
