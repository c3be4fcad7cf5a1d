package csi

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/tfgate/tfgate/inject/internal/cacheapi"
)

// The store starts beside the driver, and the kubelet's own retries soon grow long.
const storePatience = 10 * time.Second

// NodePublishVolume mounts the volume's own folder, which holds its socket, and the packages inside it.
// Nothing that a pod's author writes in the volume has a say in either.
func (d *driver) NodePublishVolume(ctx context.Context, req *spec.NodePublishVolumeRequest) (*spec.NodePublishVolumeResponse, error) {
	target, name := req.GetTargetPath(), cacheapi.VolumeName(req.GetVolumeId())
	if err := d.check(req.GetVolumeId(), target); err != nil {
		return nil, err
	}
	if !req.GetReadonly() || req.GetVolumeCapability().GetMount() == nil {
		return nil, status.Error(codes.InvalidArgument, "the node store is a read-only folder; set csi.readOnly to true")
	}
	if err := d.tellStore(ctx, http.MethodPut, name); err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	err := os.MkdirAll(target, 0o755)
	if err == nil {
		err = bind(d.StoreDir, filepath.Join(cacheapi.VolumesDir, name), target, ".")
	}
	if err == nil {
		err = bind(d.StoreDir, cacheapi.PackagesDir, target, cacheapi.PackagesDir)
	}
	if err != nil {
		// The store has the volume by now. The kubelet takes Internal to mean that nothing is left to unpublish.
		return nil, status.Errorf(codes.Unavailable, "mounting the node store: %v", errors.Join(err, unmount(target)))
	}
	return &spec.NodePublishVolumeResponse{}, nil
}

// NodeUnpublishVolume unmounts the volume and ends its leases.
func (d *driver) NodeUnpublishVolume(ctx context.Context, req *spec.NodeUnpublishVolumeRequest) (*spec.NodeUnpublishVolumeResponse, error) {
	target := req.GetTargetPath()
	if err := d.check(req.GetVolumeId(), target); err != nil {
		return nil, err
	}
	d.mu.Lock()
	err := unmount(target)
	d.mu.Unlock()
	if err == nil {
		err = os.Remove(target)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, status.Errorf(codes.Internal, "unmounting the node store: %v", err)
	}
	return &spec.NodeUnpublishVolumeResponse{}, d.tellStore(ctx, http.MethodDelete, cacheapi.VolumeName(req.GetVolumeId()))
}

func (d *driver) check(id, target string) error {
	pods := filepath.Join(d.KubeletDir, "pods") + "/"
	if id == "" || !strings.HasPrefix(filepath.Clean(target), pods) {
		return status.Errorf(codes.InvalidArgument, "a volume needs an ID and a path below %s; check the driver's --kubelet-dir", pods)
	}
	return nil
}

func (d *driver) tellStore(ctx context.Context, method, name string) error {
	ctx, cancel := context.WithTimeout(ctx, storePatience)
	defer cancel()
	store := cacheapi.AtSocket(filepath.Join(d.StoreDir, cacheapi.ControlSocket))
	for {
		err := store.Call(ctx, method, cacheapi.VolumesPath+name, &struct{}{})
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return status.Error(codes.Unavailable, fmt.Sprint("the node store is not ready: ", err))
		case <-time.After(100 * time.Millisecond):
		}
	}
}
