package webhook

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// A certificateSource keeps the serving certificate: by issuing it, or by following a folder.
type certificateSource interface {
	Start(context.Context) error
	GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error)
	Ready(*http.Request) error
	InStep() bool
	Roots() *x509.CertPool
}

// trustReplicas accepts a server whose certificate is from the same CA as this replica's, and for the same name.
func trustReplicas(source certificateSource) func() *tls.Config {
	return func() *tls.Config {
		config := &tls.Config{RootCAs: source.Roots(), MinVersion: tls.VersionTLS12}
		if own, err := source.GetCertificate(nil); err == nil && len(own.Leaf.DNSNames) > 0 {
			config.ServerName = own.Leaf.DNSNames[0]
		}
		return config
	}
}

func observeCertificate(source certificateSource, registry prometheus.Registerer) {
	metrics := promauto.With(registry)
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "tfgate_certificate_expiry_timestamp_seconds", Help: "When the serving certificate ends.",
	}, func() float64 {
		if certificate, err := source.GetCertificate(nil); err == nil {
			return float64(certificate.Leaf.NotAfter.Unix())
		}
		return 0
	})
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "tfgate_certificate_valid", Help: "1 if the certificate is being kept up to date, 0 if the last attempt failed.",
	}, func() float64 {
		if source.InStep() {
			return 1
		}
		return 0
	})
}
