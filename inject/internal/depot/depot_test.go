package depot

import (
	"archive/zip"
	"bytes"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tfgate/tfgate/inject/internal/cacheapi"
	"github.com/tfgate/tfgate/inject/internal/install"
	"github.com/tfgate/tfgate/inject/internal/provider"
)

var thing = provider.Package{Address: provider.Address{Host: provider.TofuHost, Namespace: "acme", Type: "thing"}, Version: "1.0.0", Platform: provider.Platform}

// serve runs a sidecar's depot over a loopback mirror, which calls midway in the middle of each archive.
func serve(t *testing.T, midway func()) (dir string, client *cacheapi.Client) {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	_, _ = w.Create("terraform-provider-thing")
	_ = w.Close()
	mirror := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".json") {
			fmt.Fprintf(w, `{"archives": {%q: {"url": "a.zip"}}}`, provider.Platform)
			return
		}
		w.Header().Set("Content-Length", strconv.Itoa(archive.Len()))
		_, _ = w.Write(archive.Bytes()[:10])
		_ = http.NewResponseController(w).Flush()
		midway()
		_, _ = w.Write(archive.Bytes()[10:])
	}))
	t.Cleanup(mirror.Close)
	root := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: mirror.Certificate().Raw})
	dir = filepath.Join(t.TempDir(), strings.Repeat("long", 30))
	d, err := Open(Options{Dir: dir, Log: slog.New(slog.DiscardHandler), Config: install.Config{CABundle: string(root), Mirrors: []install.Mirror{{URL: mirror.URL}}}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.Close)
	socket := cacheapi.SocketPath(dir, "pod")
	_ = os.Mkdir(filepath.Dir(socket), 0o755)
	l, err := cacheapi.Listen(socket)
	if err != nil {
		t.Fatal(err)
	}
	server := d.Server(d.Handler("pod"))
	t.Cleanup(func() { server.Close() })
	go func() { _ = server.Serve(l) }()
	return dir, cacheapi.AtSocket(socket)
}

func TestProgressIsReported(t *testing.T) {
	seen := make(chan struct{}, 100)
	_, client := serve(t, func() { <-seen })
	var last cacheapi.Progress
	r, err := client.Obtain(t.Context(), thing, cacheapi.Install, func(p cacheapi.Progress) {
		if p.Done == 10 {
			last = p
			seen <- struct{}{}
		}
	})
	if err != nil || last.Total != r.Manifest.ArchiveSize {
		t.Errorf("got %+v, %v after %+v", r, err, last)
	}
}

func TestCutDownloadsAreTriedAgain(t *testing.T) {
	var tries atomic.Int32
	_, client := serve(t, func() {
		if tries.Add(1) <= downloadAttempts+1 {
			panic(http.ErrAbortHandler)
		}
	})
	if _, err := client.Obtain(t.Context(), thing, cacheapi.Install, nil); provider.KindOf(err) != provider.Upstream || tries.Load() != downloadAttempts {
		t.Errorf("got %v after %d tries", err, tries.Load())
	}
	if r, err := client.Obtain(t.Context(), thing, cacheapi.Install, nil); err != nil || r.From == "" {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestRestoreRefillsWhatAnotherPodLinked(t *testing.T) {
	dir, _ := serve(t, func() {})
	work := t.TempDir()
	link := filepath.Join(work, ".terraform", "providers", thing.Path())
	_ = os.MkdirAll(filepath.Dir(link), 0o755)
	if err := os.Symlink(filepath.Join(cacheapi.PackageDir(dir, thing), cacheapi.FilesDir), link); err != nil {
		t.Fatal(err)
	}
	var log strings.Builder
	req := install.Request{Dir: work, StoreDir: dir, ScratchDir: t.TempDir(), Log: &log, Allow: func(string) bool { return false }}
	install.Restore(t.Context(), req)
	if _, err := os.Stat(link); err == nil {
		t.Error("a provider that the policy doesn't allow was fetched")
	}
	req.Allow = nil
	install.Restore(t.Context(), req)
	install.Restore(t.Context(), req)
	if _, err := os.Stat(filepath.Join(link, "terraform-provider-thing")); err != nil || strings.Count(log.String(), "came through") != 1 {
		t.Errorf("%v; it said:\n%s", err, &log)
	}
}
