package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/tfgate/tfgate/test/internal/kube"
	"github.com/tfgate/tfgate/test/internal/tools"
)

const driftDeployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {team: shop}, creationTimestamp: null}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      hostNetwork: false
      automountServiceAccountToken: false
      tolerations: []
      nodeSelector: {disk: ssd}
      containers:
        - name: web
          image: web:1
          args: [serve, --quiet]
          ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]
          env: [{name: A, value: ""}, {name: B, value: b}, {name: C, value: c}]
          resources: {limits: {cpu: "0.5", memory: 1024Mi}}
        - {name: log, image: "log:1", resources: {}}
status: {}
`

const driftHPA = `apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 5
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}]
`

const driftHPAv1 = `apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 5, targetCPUUtilizationPercentage: 60}
`

const driftSecret = `apiVersion: v1
kind: Secret
metadata: {name: db}
stringData: {password: hunter-one, user: hunter-two}
data: {host: aHVudGVy}
`

// inPod shortens the paths within a Deployment's pods.
const inPod = "spec.template.spec."

// publishConfig puts the replica's configuration where the command looks for it. Without pods, nothing keeps the two alike.
func publishConfig(t *testing.T) {
	config, err := os.ReadFile(server.ConfigFile)
	check(t, err)
	patch, err := json.Marshal(corev1.ConfigMap{Data: map[string]string{"config.yaml": string(config)}})
	check(t, err)
	_, err = server.CoreV1().ConfigMaps(kube.Namespace).Patch(t.Context(), "tfgate", types.MergePatchType, patch, metav1.PatchOptions{})
	check(t, err)
}

// drift runs the command in the namespace, and checks its exit code.
func (t tenant) drift(code int, stdin, args string) string {
	t.Helper()
	if !strings.Contains(args, "-A") {
		args = "-n " + t.namespace + " " + args
	}
	cmd := exec.CommandContext(t.Context(), server.Binary, strings.Fields("drift "+args)...)
	var out bytes.Buffer
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = []string{"KUBECONFIG=" + server.Kubeconfig}, strings.NewReader(stdin), &out, &out
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		t.Errorf("tfgate drift %s: %v, want exit %d:\n%s", args, err, code, &out)
	}
	return out.String()
}

// drifted checks that the command reports just these details.
func (t tenant) drifted(stdin, args string, want ...string) {
	t.Helper()
	var got []string
	for line := range strings.Lines(t.drift(min(len(want), 1), stdin, args)) {
		if detail, ok := strings.CutPrefix(line, "  "); ok {
			got = append(got, strings.TrimSpace(detail))
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("tfgate drift %s (-want +got):\n%s", args, diff)
	}
}

// edit runs the real `kubectl edit`, with sed as the editor.
func (t tenant) edit(object, script string, flags ...string) (string, error) {
	dir := t.TempDir()
	check(t.T, os.WriteFile(filepath.Join(dir, "script"), []byte(script), 0o600))
	cmd := exec.CommandContext(t.Context(), tools.Path(t, "kubectl"), append([]string{"edit", "-n", t.namespace, object}, flags...)...)
	cmd.Env = []string{"KUBECONFIG=" + server.Kubeconfig, "HOME=" + filepath.Dir(server.Kubeconfig), "PATH=" + os.Getenv("PATH"), "TMPDIR=" + dir,
		"KUBE_EDITOR=sed -i.bak -f " + filepath.Join(dir, "script")}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (t tenant) edited(object, script string, flags ...string) string {
	t.Helper()
	out, err := t.edit(object, script, flags...)
	if err != nil || !strings.Contains(out, " edited") {
		t.Fatalf("kubectl edit %s: %v\n%s", object, err, out)
	}
	return out
}

// through returns the flag that sends the command through a proxy to the API server. intercept may change a
// request, or answer it and return true.
func (t tenant) through(intercept func(http.ResponseWriter, *http.Request) bool) string {
	config, err := clientcmd.BuildConfigFromFlags("", server.Kubeconfig)
	check(t.T, err)
	target, err := url.Parse(config.Host)
	check(t.T, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport, err = rest.TransportFor(config)
	check(t.T, err)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !intercept(w, r) {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	file := filepath.Join(t.TempDir(), "kubeconfig")
	check(t.T, os.WriteFile(file, fmt.Appendf(nil,
		"{clusters: [{name: c, cluster: {server: %q}}], contexts: [{name: c, context: {cluster: c}}], current-context: c}", proxy.URL), 0o600))
	return "--kubeconfig " + file
}

func (t tenant) lacks(text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in:\n%s", part, text)
		}
	}
}

// keepsSecrets checks for the values of driftSecret and its edits, plain and in base64.
func (t tenant) keepsSecrets(text string) {
	t.Helper()
	t.lacks(text, "hunter", "aHVudGVy")
}
