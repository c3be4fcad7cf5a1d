package apiserver

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// ClientName is the name in the certificate that the API server shows to a webhook that asks for one.
const ClientName = "kube-apiserver"

// ClientCA is the file that vouches for that certificate.
func (s *Server) ClientCA() string { return filepath.Join(s.dir, "client-ca.crt") }

// identify gives the API server its certificate, as docs/security.md says to.
func (s *Server) identify(apiServer *envtest.APIServer) error {
	certificate, key, err := selfSignedClient(ClientName)
	if err != nil {
		return err
	}
	kubeconfig, admission := filepath.Join(s.dir, "webhooks.kubeconfig"), filepath.Join(s.dir, "admission.yaml")
	apiServer.Configure().Set("admission-control-config-file", admission)
	configuration := fmt.Appendf(nil, `
apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins: [
  {name: MutatingAdmissionWebhook, configuration: {apiVersion: apiserver.config.k8s.io/v1, kind: WebhookAdmissionConfiguration, kubeConfigFile: %[1]q}},
  {name: ValidatingAdmissionWebhook, configuration: {apiVersion: apiserver.config.k8s.io/v1, kind: WebhookAdmissionConfiguration, kubeConfigFile: %[1]q}}]
`, kubeconfig)
	return errors.Join(
		os.WriteFile(s.ClientCA(), certificate, 0o600), os.WriteFile(admission, configuration, 0o600),
		clientcmd.WriteToFile(api.Config{AuthInfos: map[string]*api.AuthInfo{"*": {ClientCertificateData: certificate, ClientKeyData: key}}}, kubeconfig))
}

func selfSignedClient(name string) (certificate, key []byte, err error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	self, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: name}, private) // it names no use, and so has any
	if err != nil {
		return nil, nil, err
	}
	certificate, err = certutil.EncodeCertificates(self)
	key, keyErr := keyutil.MarshalPrivateKeyToPEM(private)
	return certificate, key, errors.Join(err, keyErr)
}
