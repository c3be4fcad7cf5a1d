package csi

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/tfgate/tfgate/inject/internal/cacheapi"
)

// The store here makes no folder for the volume, so there is nothing to mount.
func TestFailedMount(t *testing.T) {
	d := &driver{Options: Options{StoreDir: t.TempDir(), KubeletDir: t.TempDir()}}
	t.Chdir(d.StoreDir) // a socket's path must be short
	l, err := net.Listen("unix", cacheapi.ControlSocket)
	if err != nil {
		t.Fatal(err)
	}
	var held atomic.Bool
	store := &httptest.Server{Listener: l, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		held.Store(r.Method == http.MethodPut)
		fmt.Fprint(w, "{}")
	})}}
	store.Start()
	defer store.Close()

	target := filepath.Join(d.KubeletDir, "pods", "uid", "mount")
	_, err = d.NodePublishVolume(t.Context(), &spec.NodePublishVolumeRequest{
		VolumeId: "id", TargetPath: target, Readonly: true,
		VolumeCapability: &spec.VolumeCapability{AccessType: &spec.VolumeCapability_Mount{Mount: &spec.VolumeCapability_MountVolume{}}},
	})
	if status.Code(err) != codes.Unavailable || !held.Load() {
		t.Fatalf("got %v, and the store has the volume: %t; want Unavailable, after which the kubelet unpublishes it", err, held.Load())
	}

	if errors.Is(unmount(target), fs.ErrPermission) {
		return // unpublishing needs the right to unmount
	}
	for range 2 {
		if _, err := d.NodeUnpublishVolume(t.Context(), &spec.NodeUnpublishVolumeRequest{VolumeId: "id", TargetPath: target}); err != nil {
			t.Fatal(err)
		}
		if _, err := os.Stat(target); !errors.Is(err, fs.ErrNotExist) || held.Load() {
			t.Errorf("the path gives %v, and the store has the volume: %t", err, held.Load())
		}
	}
}
