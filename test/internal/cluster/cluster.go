// Package cluster starts a one-node Kubernetes that runs real pods, with a local provider registry.
// It needs Linux and root. node.sh sets the node up.
package cluster

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	_ "embed"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"k8s.io/client-go/util/keyutil"

	"github.com/tfgate/tfgate/test/internal/image"
	"github.com/tfgate/tfgate/test/internal/kube"
	"github.com/tfgate/tfgate/test/internal/registry"
	"github.com/tfgate/tfgate/test/internal/tools"
)

//go:embed node.sh
var script []byte

// NodeIP is the node's address, as pods see it.
const NodeIP = "10.244.0.1"

// A Cluster is a running node.
type Cluster struct {
	*kube.Client
	// Registry answers pods as registry.opentofu.org and registry.terraform.io, under the root RegistryCA.
	Registry   *registry.Registry
	RegistryCA string
	// Dir holds the state, and each component's log in log/. Stop removes it.
	Dir string

	pid     string // of a process in the node's network and mount namespaces
	closers []func()
	// layers has the digest of each that Load has sent.
	layers sync.Map
	// orders is node.sh's input, and replies its output.
	orders  io.Writer
	replies *bufio.Reader
}

// Available returns why this machine can't run a cluster, or nil.
func Available() error {
	switch {
	case runtime.GOOS != "linux":
		return errors.New("real pods need Linux")
	case os.Geteuid() != 0:
		return errors.New("real pods need root")
	case exec.Command("unshare", "--net", "--mount", "true").Run() != nil:
		return errors.New("real pods need the right to make namespaces, which a container has only if privileged")
	}
	return nil
}

// Start brings the node up. If this process dies, the node stops and cleans up by itself.
func Start(ctx context.Context) (_ *Cluster, err error) {
	c := &Cluster{}
	if c.Dir, err = os.MkdirTemp("/var/tmp", "tfgate-cluster-"); err != nil {
		return nil, err
	}
	c.closers = append(c.closers, func() { _ = os.RemoveAll(c.Dir) })
	defer func() {
		if err != nil {
			c.Stop()
		}
	}()
	token := rand.Text()
	if err := c.prepare(token); err != nil {
		return nil, err
	}
	if err := c.boot(ctx); err != nil {
		return nil, err
	}
	address, err := c.Forward("127.0.0.1:6443")
	if err != nil {
		return nil, err
	}
	kubeconfig := filepath.Join(c.Dir, "kubeconfig")
	if err := os.WriteFile(kubeconfig, c.kubeconfig(address, token), 0o600); err != nil {
		return nil, err
	}
	if c.Client, err = kube.Connect(kubeconfig); err != nil {
		return nil, err
	}
	return c, c.serveRegistry()
}

// Stop ends every process of the node and removes its state.
func (c *Cluster) Stop() {
	for i := len(c.closers) - 1; i >= 0; i-- {
		c.closers[i]()
	}
	c.closers = nil
}

func (c *Cluster) kubeconfig(address, token string) []byte {
	return fmt.Appendf(nil, `{"apiVersion":"v1","kind":"Config","current-context":"node",
"clusters":[{"name":"node","cluster":{"server":"https://%s","certificate-authority":%q}}],
"users":[{"name":"node","user":{"token":%q}}],"contexts":[{"name":"node","context":{"cluster":"node","user":"node"}}]}`,
		address, filepath.Join(c.Dir, "tls.crt"), token)
}

// prepare writes what node.sh needs.
func (c *Cluster) prepare(token string) error {
	keyPEM, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	certPEM, err := selfSigned(keyPEM)
	if err != nil {
		return err
	}
	var pause bytes.Buffer
	spec := image.Spec{Layers: [][]image.File{{{Path: "/sleep", From: "/bin/busybox"}}}, Entrypoint: []string{"/sleep", "infinity"}}
	if _, err := c.writeImage(&pause, "node.local/pause:1", spec); err != nil {
		return err
	}
	for file, content := range map[string][]byte{
		"node.sh": script, "tls.crt": certPEM, "tls.key": keyPEM, "pause.tar": pause.Bytes(),
		"tokens.csv": []byte(token + ",admin,admin,system:masters\n"), "node.kubeconfig": c.kubeconfig("127.0.0.1:6443", token),
	} {
		if err := os.WriteFile(filepath.Join(c.Dir, file), content, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// selfSigned returns the API server's certificate, which is its own root.
func selfSigned(keyPEM []byte) ([]byte, error) {
	block, _ := pem.Decode(keyPEM)
	key, err := x509.ParseECPrivateKey(block.Bytes)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(0, 1, 0), IsCA: true, BasicConstraintsValid: true,
		DNSNames:    []string{"kubernetes.default.svc"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.ParseIP(NodeIP), net.IPv4(10, 96, 0, 1)},
	}
	template.Subject.CommonName = "node"
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), err
}

func (c *Cluster) boot(ctx context.Context) error {
	cmd := exec.Command("bash", "node.sh")
	cmd.Dir = c.Dir
	cmd.Env = []string{"PATH=" + filepath.Join(tools.Dir(), "main", "bin") + ":/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
	cmd.Env = append(cmd.Env, "GOGC="+os.Getenv("GOGC")) // for the node's own programs; pods don't inherit it
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C must not cut its cleaning short
	cmd.Stderr = os.Stderr
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	c.closers = append(c.closers, func() {
		lifeline.Close()
		_ = cmd.Wait() // the script has said on stderr what went wrong
	})
	c.orders, c.replies = lifeline, bufio.NewReader(out)
	if line, _ := c.replies.ReadString('\n'); line != "ready\n" {
		return errors.New("the node did not start; its last words are above")
	}
	pid, err := os.ReadFile(filepath.Join(c.Dir, "pid"))
	c.pid = strings.TrimSpace(string(pid))
	return errors.Join(err, ctx.Err())
}

func (c *Cluster) serveRegistry() (err error) {
	if c.Registry, err = registry.New(); err != nil {
		return err
	}
	certificate, root, err := registry.Certificate()
	if err != nil {
		return err
	}
	c.RegistryCA = root
	listener, err := c.Listen(NodeIP + ":443")
	if err != nil {
		return err
	}
	server := &http.Server{Handler: c.Registry, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	c.closers = append(c.closers, func() { server.Close() })
	go server.Serve(tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}})) //nolint:errcheck // it ends when closed
	return nil
}

// ctr returns a command for the node's own containerd.
func (c *Cluster) ctr(ctx context.Context, args ...string) *exec.Cmd {
	socket := "/proc/" + c.pid + "/root/run/containerd/containerd.sock"
	return exec.CommandContext(ctx, "ctr", append([]string{"--address", socket, "-n", "k8s.io"}, args...)...)
}
