package integration

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tfgate/tfgate/test/internal/apiserver"
	"github.com/tfgate/tfgate/test/internal/kube"
)

func TestCallersNeedACertificate(t *testing.T) {
	outage(t)
	r, err := server.Serve(t.Context(), "--certificate-name=127.0.0.1", "--client-ca", server.ClientCA(), "--client-name", apiserver.ClientName)
	check(t, err) // so the API server gets through
	t.Cleanup(func() { r.Stop() })

	secret, err := server.CoreV1().Secrets(kube.Namespace).Get(t.Context(), "tfgate-certs", metav1.GetOptions{})
	check(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(secret.Data["ca.crt"])
	call := func(certificates ...tls.Certificate) error {
		transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, Certificates: certificates}, DisableKeepAlives: true}
		response, err := (&http.Client{Transport: transport}).Post("https://"+r.Address+"/confirm/validate", "application/json", strings.NewReader(`{"request":{}}`))
		if err != nil {
			return err
		}
		return response.Body.Close()
	}
	if call() == nil {
		t.Error("a caller with no certificate got an answer")
	}
	replicas, err := tls.X509KeyPair(secret.Data["tls.crt"], secret.Data["tls.key"])
	check(t, errors.Join(err, call(replicas)))
}

func TestACAAloneIsNotEnough(t *testing.T) {
	t.Parallel()
	r, err := server.StartReplica("--client-ca", server.ClientCA())
	check(t, err)
	await(t, func() error {
		if !strings.Contains(r.Log(), "--client-name") {
			return errors.New("it has not asked for a name: " + r.Log())
		}
		return nil
	})
}
