// Command image builds tfgate's image into dist/. With -push it also sends the image to a registry,
// and writes a kustomization that installs it from there.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/tfgate/tfgate/test/internal/image"
	"github.com/tfgate/tfgate/test/internal/tools"
)

func main() {
	arch := flag.String("arch", runtime.GOARCH, "the nodes' architecture")
	dist := flag.String("dist", "dist", "the folder to write to")
	target := flag.String("push", "", "a reference to push to, such as registry.example.com/tfgate:v1")
	flag.Parse()
	if err := run(*arch, *dist, *target); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(arch, dist, target string) error {
	spec, err := image.Tfgate(filepath.Join(dist, "linux_"+arch), arch)
	if err != nil {
		return err
	}
	spec.Compress = true
	img, err := spec.Build()
	if err != nil {
		return err
	}
	archive := filepath.Join(dist, "tfgate-image.tar")
	if err := tarball.WriteToFile(archive, name.MustParseReference(image.Tag), img); err != nil {
		return err
	}
	fmt.Printf("wrote %s, tagged %s\n", archive, image.Tag)
	if target == "" {
		return nil
	}
	return push(img, target, filepath.Join(dist, "install"))
}

func push(img v1.Image, target, dir string) error {
	tag, err := name.NewTag(target)
	if err != nil {
		return fmt.Errorf("give a reference such as registry.example.com/tfgate:v1: %w", err)
	}
	if err := remote.Write(tag, img, remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return err
	}
	digest, err := img.Digest()
	if err != nil {
		return err
	}
	if err := writeOverlay(dir, tag, digest); err != nil {
		return err
	}
	fmt.Printf("pushed %s; install it with: kubectl apply -k %s\n", tag, dir)
	return nil
}

var imageLine = regexp.MustCompile(`(?m)^image: *\S+`)

// writeOverlay pins the image by digest, since nodes keep what they pulled under a tag. A
// configuration and a kustomization that are already there are the user's: only the image changes.
func writeOverlay(dir string, tag name.Tag, digest v1.Hash) error {
	base, configFile := filepath.Join(tools.Root(), "manifests", "base"), filepath.Join(dir, "config.yaml")
	config, err := os.ReadFile(configFile)
	if os.IsNotExist(err) {
		config, err = os.ReadFile(filepath.Join(base, "config.yaml"))
	}
	if err != nil {
		return err
	}
	if !imageLine.Match(config) {
		return fmt.Errorf("%s has no line that starts with image:; add one", configFile)
	}
	config = imageLine.ReplaceAllLiteral(config, fmt.Appendf(nil, "image: %s@%s", tag.Context(), digest))
	component := fmt.Appendf(nil, imageComponent, tag.Context(), digest)
	err = errors.Join(os.MkdirAll(filepath.Join(dir, "image"), 0o755),
		os.WriteFile(filepath.Join(dir, "image", "kustomization.yaml"), component, 0o644), os.WriteFile(configFile, config, 0o644))
	kustomization := filepath.Join(dir, "kustomization.yaml")
	if _, missing := os.Stat(kustomization); err != nil || missing == nil {
		return err
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if base, err = filepath.Rel(absolute, base); err != nil {
		return err
	}
	return os.WriteFile(kustomization, fmt.Appendf(nil, overlay, base), 0o644)
}

const imageComponent = `# Written anew by each make push.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
images:
  - {name: tfgate, newName: %q, digest: %q}
`

const overlay = `# Yours to edit, like config.yaml: make push changes only the image.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - %q
components:
  - image # keep it last
configMapGenerator:
  - {name: tfgate, namespace: tfgate-system, behavior: replace, files: [config.yaml], options: {disableNameSuffixHash: true}}
`
