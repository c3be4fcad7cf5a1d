package registry

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zip"
	"golang.org/x/mod/sumdb/dirhash"

	"github.com/tfgate/tfgate/test/internal/tools"
)

type release struct {
	provider, version string
	archive           func() (*archive, error)
}

type archive struct {
	open func() (io.ReadCloser, error)
	size int64
	sum  string
	h1   func() (string, error)
}

func (r *release) folder(f Faults) string {
	return f.FilesURL + "/files/" + r.provider + "/" + r.version + "/"
}

func (r *release) filename(platform string) string {
	return fmt.Sprintf("terraform-provider-%s_%s_%s.zip", path.Base(r.provider), r.version, platform)
}

func (r *release) checksums(a *archive, f Faults) string {
	mac := r.filename("darwin_other")
	return fmt.Sprintf("%x  %s\n%s  %s\n", sha256.Sum256([]byte(mac)), mac, a.sum, r.filename(Platform)) + f.ExtraChecksums
}

// Zip returns an archive of executable files, given by name and content.
func Zip(files map[string]string) []byte {
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, _ := createFile(w, name) // writing to memory can't fail
		_, _ = io.WriteString(file, files[name])
	}
	_ = w.Close()
	return buf.Bytes()
}

func createFile(w *zip.Writer, name string) (io.Writer, error) {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate}
	header.SetMode(0o755)
	return w.CreateHeader(header)
}

func archiveOf(data []byte) *archive {
	return &archive{
		open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil },
		size: int64(len(data)),
		sum:  fmt.Sprintf("%x", sha256.Sum256(data)),
		h1: func() (string, error) {
			z, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
			if err != nil {
				return "", err
			}
			var names []string
			for _, f := range z.File {
				names = append(names, f.Name)
			}
			return dirhash.Hash1(names, func(name string) (io.ReadCloser, error) { return z.Open(name) })
		},
	}
}

// zipFolder keeps each archive beside the tools, since the largest takes half a minute to make.
func zipFolder(dir string) (*archive, error) {
	names, err := dirhash.DirFiles(dir, "")
	if err != nil {
		return nil, err
	}
	identity := sha256.New()
	for _, name := range names {
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		fmt.Fprintln(identity, name, info.Size(), info.ModTime().Unix())
	}
	cached := filepath.Join(tools.Dir(), "archives", fmt.Sprintf("%.8x.zip", identity.Sum(nil)))
	if _, err := os.Stat(cached); err != nil {
		if err := writeZip(cached, dir, names); err != nil {
			return nil, err
		}
	}
	sum := sha256.New()
	size, err := copyFile(sum, cached)
	return &archive{
		open: func() (io.ReadCloser, error) { return os.Open(cached) },
		size: size,
		sum:  hex.EncodeToString(sum.Sum(nil)),
		h1:   sync.OnceValues(func() (string, error) { return dirhash.HashDir(dir, "", dirhash.Hash1) }),
	}, err
}

func writeZip(target, dir string, names []string) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	out, err := os.CreateTemp(filepath.Dir(target), "partial")
	if err != nil {
		return err
	}
	defer os.Remove(out.Name())
	defer out.Close()
	w := zip.NewWriter(out)
	w.RegisterCompressor(zip.Deflate, func(out io.Writer) (io.WriteCloser, error) { return flate.NewWriter(out, 6) })
	for _, name := range names {
		file, err := createFile(w, name)
		if err != nil {
			return err
		}
		if _, err := copyFile(file, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	if err := errors.Join(w.Close(), out.Chmod(0o644)); err != nil {
		return err
	}
	return os.Rename(out.Name(), target)
}

func copyFile(to io.Writer, name string) (int64, error) {
	in, err := os.Open(name)
	if err != nil {
		return 0, err
	}
	defer in.Close()
	return io.Copy(to, in)
}
