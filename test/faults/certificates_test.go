package faults

import (
	"bytes"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tfgate/tfgate/test/internal/kube"
)

func secret(t *testing.T) (*corev1.Secret, error) {
	return node.CoreV1().Secrets(kube.Namespace).Get(t.Context(), "tfgate-certs", metav1.GetOptions{})
}

// registered returns the CAs that the API server trusts for injection.
func registered(t *testing.T) []byte {
	t.Helper()
	registration, err := node.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(t.Context(), "tfgate", metav1.GetOptions{})
	check(t, err)
	return registration.Webhooks[0].ClientConfig.CABundle
}

// dial shakes hands with one replica, trusting what the API server does.
func dial(replica corev1.Pod, bundle []byte) (*tls.Conn, error) {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)
	plain, err := node.Dial(replica.Status.PodIP + ":9443")
	if err != nil {
		return nil, err
	}
	conn := tls.Client(plain, &tls.Config{RootCAs: roots, ServerName: "tfgate.tfgate-system.svc"})
	if err := conn.Handshake(); err != nil {
		return nil, errors.Join(err, plain.Close())
	}
	return conn, nil
}

// replaced waits until every replica serves a certificate that the Secret has gained since it was
// old. All along, each must be trusted under the CAs that were registered before it was called.
func replaced(t *testing.T, old *corev1.Secret) (now *corev1.Secret) {
	t.Helper()
	for _, replica := range settled(t) {
		await(t, func() error {
			conn, err := dial(replica, registered(t))
			check(t, err)
			defer conn.Close()
			served := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: conn.ConnectionState().PeerCertificates[0].Raw})
			if now, err = secret(t); err != nil || bytes.Equal(served, old.Data["tls.crt"]) || !bytes.Equal(served, now.Data["tls.crt"]) {
				return errors.Join(errors.New(replica.Name+" serves the old certificate"), err)
			}
			return nil
		})
	}
	if bundle := registered(t); !bytes.Contains(bundle, old.Data["ca.crt"]) || !bytes.Contains(bundle, now.Data["ca.crt"]) {
		t.Error("the old CA and the new must both be registered")
	}
	return now
}

// renew brings the Secret's "ca" or "tls" certificate near its end, waits for its successor, and reports whether the CA changed.
func renew(t *testing.T, which string) (newCA bool) {
	t.Helper()
	old, err := secret(t)
	check(t, err)
	ca, err := tls.X509KeyPair(old.Data["ca.crt"], old.Data["ca.key"])
	check(t, err)
	pair, err := tls.X509KeyPair(old.Data[which+".crt"], old.Data[which+".key"])
	check(t, err)
	template := *pair.Leaf
	template.NotBefore, template.NotAfter = time.Now().AddDate(0, -11, 0), time.Now().AddDate(0, 1, 0)
	der, err := x509.CreateCertificate(rand.Reader, &template, ca.Leaf, template.PublicKey, ca.PrivateKey)
	check(t, err)
	aged := old.DeepCopy()
	aged.Data[which+".crt"] = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	_, err = node.CoreV1().Secrets(kube.Namespace).Update(t.Context(), aged, metav1.UpdateOptions{})
	check(t, err)
	return !bytes.Equal(replaced(t, old).Data["ca.crt"], old.Data["ca.crt"])
}

func TestRotation(t *testing.T) {
	tr := startTraffic(t)
	if renew(t, "tls") {
		t.Error("renewing the certificate replaced the CA")
	}
	tr.burst()
	if !renew(t, "ca") {
		t.Error("an old CA was kept")
	}
	tr.burst()
}

func TestDeletedSecret(t *testing.T) {
	tr := startTraffic(t)
	old, err := secret(t)
	check(t, err)
	kubectl(t, "delete secret/tfgate-certs")
	if bytes.Equal(replaced(t, old).Data["ca.key"], old.Data["ca.key"]) {
		t.Error("the old key came back")
	}
	tr.burst()
}
