package integration

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

// nextSecond waits until a write would get a later time in managedFields than those before it.
func (t tenant) nextSecond() {
	now := time.Now().Unix()
	await(t.T, func() error {
		if time.Now().Unix() == now {
			return errors.New("still the same second")
		}
		return nil
	})
}

// driftRevision returns what the controller would keep of an earlier driftDeployment, which had the image web:0.
func driftRevision(t tenant) string {
	owner := fmt.Sprintf(`annotations: {deployment.kubernetes.io/revision: "1"}, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true, uid: %s}]`,
		t.admitted("", "get deploy/web -o jsonpath={.metadata.uid}"))
	return strings.NewReplacer("kind: Deployment", "kind: ReplicaSet", "team: shop", "app: web", "creationTimestamp: null", owner, "web:1", "web:0", "status: {}", "").Replace(driftDeployment)
}

func TestDriftSeesARolloutUndo(t *testing.T) {
	t.Parallel()
	for _, apply := range []string{"apply", "apply --server-side"} {
		tenant := newTenant(t, nil)
		tenant.admitted(driftDeployment, apply+" -f -")
		tenant.admitted(driftRevision(tenant), "create -f -")
		tenant.admitted("", "rollout undo deploy/web --to-revision 1")
		contains(t, tenant.drift(1, "", "deploy"), `live "web:0"`)
		tenant.drifted(driftDeployment, "-f -", inPod+`containers[name=web].image: changed by kubectl: manifest "web:1", live "web:0"`)
		tenant.drift(0, driftDeployment, "-f - --fix")
		tenant.admitted(strings.Replace(driftDeployment, "web:1", "web:2", 1), apply+" -f -")
		tenant.drifted("", "deploy")
	}
}

// canonicalDeployment has its quantities as the server stores them. A server-side apply takes any other spelling for a change.
var canonicalDeployment = strings.NewReplacer(`"0.5"`, "500m", "1024Mi", "1Gi").Replace(driftDeployment)

func TestDriftSeesAServerSideApplyOverAnotherTool(t *testing.T) {
	t.Parallel()
	for _, create := range []string{"apply --server-side --field-manager Terraform", "create --field-manager helm"} {
		tenant := newTenant(t, nil)
		tenant.admitted(canonicalDeployment, create+" -f -")
		tenant.admitted(strings.Replace(canonicalDeployment, "web:1", "web:2", 1), "apply --server-side --force-conflicts -f -")
		tenant.drifted("", "deploy", inPod+`containers[name=web].image: edited by kubectl: live "web:2" (what was applied is not known without -f)`)
		tenant.drift(0, canonicalDeployment, "-f - --fix")
		tenant.drifted("", "deploy")
	}
}

func TestFixDoesNotRollBackToAStaleAnnotation(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, nil)
	tenant.admitted(driftDeployment, "apply -f -")
	tenant.nextSecond()
	tenant.admitted("", "set image deploy/web web=web:2 --field-manager helm")
	tenant.drift(0, "", "deploy --fix")
	contains(t, tenant.admitted("", "get deploy/web -o jsonpath={.spec..image}"), "web:2")
	tenant.admitted("", "set image deploy/web log=log:2")
	tenant.drifted(strings.Replace(driftDeployment, "web:1", "web:2", 1), "-f -", inPod+`containers[name=log].image: changed by kubectl-set: manifest "log:1", live "log:2"`)
}

func TestDriftEndsWhenStringDataIsAppliedAgain(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, nil)
	tenant.admitted(driftSecret, "apply --server-side -f -")
	tenant.admitted("", "patch secret/db -p", `{"data":{"password":"aHVudGVy"}}`)
	contains(t, tenant.drift(1, "", "secrets"), "data.password: edited by kubectl-patch")
	tenant.nextSecond()
	tenant.admitted(driftSecret, "apply --server-side -f -")
	tenant.drifted("", "secrets")
	tenant.admitted("", "patch secret/db -p", `{"data":{"password":"aHVudGVy"}}`)
	contains(t, tenant.drift(1, "", "secrets"), "data.password: edited by kubectl-patch")
}
