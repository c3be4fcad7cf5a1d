package peers

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"go.uber.org/goleak"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// These replicas misbehave. test/faults has real ones.
func TestOnlyATrustedReplicasYesCounts(t *testing.T) {
	chain, key, err := certutil.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	stranger, err := tls.X509KeyPair(chain, key)
	if err != nil {
		t.Fatal(err)
	}
	const yes = `{"response":{"uid":"u","allowed":true}}`
	cluster, roots := fake.NewClientBuilder().Build(), x509.NewCertPool()
	add := func(name, service, answer string) {
		replica := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, _ = io.Copy(io.Discard, r.Body); name == "hung" || r.URL.Path != "/confirm/validate" {
				<-r.Context().Done()
			}
			fmt.Fprint(w, answer)
		}))
		replica.Config.ErrorLog = log.New(io.Discard, "", 0)
		if name == "stranger" {
			replica.TLS = &tls.Config{Certificates: []tls.Certificate{stranger}}
		}
		replica.StartTLS()
		t.Cleanup(replica.Close)
		if name != "stranger" {
			roots.AddCert(replica.Certificate())
		}
		if err := cluster.Create(t.Context(), &discoveryv1.EndpointSlice{
			ObjectMeta: metav1.ObjectMeta{Namespace: "system", Name: name, Labels: map[string]string{discoveryv1.LabelServiceName: service}},
			Ports:      []discoveryv1.EndpointPort{{Name: new("webhook"), Port: new(int32(replica.Listener.Addr().(*net.TCPAddr).Port))}},
			Endpoints:  []discoveryv1.Endpoint{{Addresses: []string{"127.0.0.1"}, TargetRef: &corev1.ObjectReference{Name: name}}},
		}); err != nil {
			t.Fatal(err)
		}
	}
	p := &Peers{Client: cluster, Namespace: "system", Self: "self", Trust: func() *tls.Config { return &tls.Config{RootCAs: roots} }, Log: slog.New(slog.DiscardHandler)}
	admitted := func() bool { return p.Ask(t.Context(), "validate", &admissionv1.AdmissionRequest{UID: "u"}) != nil }
	for _, c := range [][3]string{
		{"self", "tfgate", yes}, {"stranger", "tfgate", yes}, {"cache", "tfgate-cache", yes}, {"garbled", "tfgate", "{"}, {"empty", "tfgate", "{}"},
		{"no", "tfgate", `{"response":{"uid":"u"}}`}, {"confused", "tfgate", `{"response":{"uid":"other","allowed":true}}`},
	} {
		if add(c[0], c[1], c[2]); admitted() {
			t.Fatalf("%s was believed", c[0])
		}
	}
	add("hung", "tfgate", "")
	if add("willing", "tfgate", yes); !admitted() {
		t.Error("a replica's yes was not taken")
	}
}
