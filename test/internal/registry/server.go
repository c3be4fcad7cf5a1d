package registry

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"time"
)

// Certificate returns a self-signed certificate for both public registries, *.example.com, loopback
// and any other names given, with its PEM, which is the root to trust.
func Certificate(names ...string) (tls.Certificate, string, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, "", err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "Test registry"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
		IsCA: true, BasicConstraintsValid: true,
		KeyUsage:    x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		DNSNames:    append([]string{"registry.opentofu.org", "registry.terraform.io", "*.example.com", "localhost"}, names...),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	root := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, string(root), err
}

// A Server is a Registry on loopback.
type Server struct {
	*Registry
	// URL is its HTTPS address, and CA the PEM root to trust.
	URL, CA string
	// Proxy is an HTTP proxy that leads every host name to this registry, so that nothing else is reached.
	Proxy string

	origin, proxy *httptest.Server
}

// Start serves a new registry on loopback.
func Start() (*Server, error) {
	r, err := New()
	if err != nil {
		return nil, err
	}
	cert, root, err := Certificate()
	if err != nil {
		return nil, err
	}
	s := &Server{Registry: r, CA: root, origin: httptest.NewUnstartedServer(r)}
	s.origin.TLS = &tls.Config{Certificates: []tls.Certificate{cert}}
	s.origin.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.origin.StartTLS()
	s.proxy = httptest.NewServer(http.HandlerFunc(s.tunnel))
	s.URL, s.Proxy = s.origin.URL, s.proxy.URL
	return s, nil
}

// Close stops the server.
func (s *Server) Close() {
	s.proxy.Close()
	s.origin.CloseClientConnections()
	s.origin.Close()
}

func (s *Server) tunnel(w http.ResponseWriter, req *http.Request) {
	if req.Method != http.MethodConnect {
		s.ServeHTTP(w, req)
		return
	}
	origin, err := net.Dial("tcp", s.origin.Listener.Addr().String())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer origin.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(origin, client)
		origin.Close()
	}()
	_, _ = io.Copy(client, origin)
}
