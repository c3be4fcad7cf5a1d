// Package trust tells API servers and tfgate's other replicas from whatever else is on the network.
package trust

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
)

// An Identity is this replica's certificate, and the CAs that vouch for the other replicas'.
type Identity interface {
	GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error)
	Roots() *x509.CertPool
}

// Calling returns the settings for a call to another replica. That is a server with a certificate from
// the same CA as this one's, and for the same name. If it asks who calls, it is shown this one's.
func Calling(self Identity) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS12, RootCAs: self.Roots(), ServerName: ownName(self),
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return self.GetCertificate(nil) },
	}
}

// ownName is empty until the replica has a certificate.
func ownName(self Identity) string {
	switch own, err := self.GetCertificate(nil); {
	case err != nil:
	case len(own.Leaf.DNSNames) > 0:
		return own.Leaf.DNSNames[0]
	case len(own.Leaf.IPAddresses) > 0:
		return own.Leaf.IPAddresses[0].String()
	}
	return ""
}

// Callers are those who may connect: the API servers, and the other replicas.
type Callers struct {
	Self Identity
	// Roots returns the CAs of the API servers' client certificates.
	Roots func() *x509.CertPool
	// Names are those of which such a certificate needs one, as its common name or a DNS name.
	Names []string
}

// Require makes a server refuse everyone else during the handshake.
func (c Callers) Require(server *tls.Config) {
	server.ClientAuth = tls.RequireAnyClientCert
	server.VerifyConnection = c.verify // unlike VerifyPeerCertificate, it sees resumed sessions too
}

func (c Callers) verify(state tls.ConnectionState) error {
	if len(state.PeerCertificates) == 0 {
		return errors.New("the caller has no certificate")
	}
	leaf, intermediates := state.PeerCertificates[0], x509.NewCertPool()
	for _, certificate := range state.PeerCertificates[1:] {
		intermediates.AddCert(certificate)
	}
	if c.isReplica(leaf, intermediates) {
		return nil
	}
	asClient := x509.VerifyOptions{Roots: c.Roots(), Intermediates: intermediates, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
	if _, err := leaf.Verify(asClient); err != nil {
		return fmt.Errorf("the caller's certificate is not a client's from --client-ca: %w", err)
	}
	named := func(name string) bool { return name == leaf.Subject.CommonName || slices.Contains(leaf.DNSNames, name) }
	if !slices.ContainsFunc(c.Names, named) {
		return fmt.Errorf("the caller's certificate is for %.80q, which --client-name does not list", leaf.Subject.CommonName)
	}
	return nil
}

// isReplica applies the test of Calling, since a replica has only its serving certificate to show.
func (c Callers) isReplica(leaf *x509.Certificate, intermediates *x509.CertPool) bool {
	name, roots := ownName(c.Self), c.Self.Roots()
	if name == "" || roots == nil { // Verify would take any name, or the system's CAs
		return false
	}
	_, err := leaf.Verify(x509.VerifyOptions{Roots: roots, Intermediates: intermediates, DNSName: name})
	return err == nil
}
