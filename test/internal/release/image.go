package release

import (
	"io/fs"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/tfgate/tfgate/test/internal/image"
)

// Images compiles into dist, and returns the product's image for each architecture.
func Images(dist string, architectures []string) ([]v1.Image, error) {
	var images []v1.Image
	for _, arch := range architectures {
		spec, err := image.Tfgate(filepath.Join(dist, Target{"linux", arch}.String()), arch)
		if err != nil {
			return nil, err
		}
		spec.Compress = true
		img, err := spec.Build()
		if err != nil {
			return nil, err
		}
		images = append(images, img)
	}
	return images, nil
}

// Index puts images under one digest, from which each node takes that of its architecture.
func Index(images []v1.Image) (v1.ImageIndex, error) {
	index := mutate.IndexMediaType(empty.Index, types.DockerManifestList)
	for _, img := range images {
		config, err := img.ConfigFile()
		if err != nil {
			return nil, err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: img, Descriptor: v1.Descriptor{Platform: config.Platform()}})
	}
	return index, nil
}

// WriteIndex writes an archive in the OCI layout, which containerd imports as image.Tag.
func WriteIndex(path string, index v1.ImageIndex) error {
	dir, err := os.MkdirTemp(filepath.Dir(path), "layout-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	folder, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	names := map[string]string{"io.containerd.image.name": "docker.io/library/" + image.Tag}
	if err := folder.AppendIndex(index, layout.WithAnnotations(names)); err != nil {
		return err
	}
	var members []member
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			members = append(members, member{name, filepath.Join(dir, name), 0o644})
		}
		return err
	})
	if err != nil {
		return err
	}
	return writeArchive(path, members)
}
