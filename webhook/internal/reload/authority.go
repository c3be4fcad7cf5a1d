package reload

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"

	certutil "k8s.io/client-go/util/cert"
)

// An Authority holds the last good CA certificates from a file.
type Authority struct {
	log     *slog.Logger
	files   files
	current atomic.Pointer[x509.CertPool]
}

// NewAuthority loads a file of PEM certificates. There are no last good ones yet, so a bad file is an error.
func NewAuthority(path string, log *slog.Logger) (*Authority, error) {
	a := &Authority{log: log, files: openFiles(path)}
	if err := a.apply(); err != nil {
		return nil, fmt.Errorf("%s must hold CA certificates in PEM: %w", path, err)
	}
	return a, nil
}

// Roots returns the certificates in use.
func (a *Authority) Roots() *x509.CertPool { return a.current.Load() }

// Start follows the file until ctx ends.
func (a *Authority) Start(ctx context.Context) error {
	follow(ctx, a.poll)
	return nil
}

func (a *Authority) poll() {
	if !a.files.changed() {
		return
	}
	if err := a.apply(); err != nil {
		a.log.Error("CA certificates refused; the last good ones stay in use", "path", a.files.paths[0], "error", err.Error())
	}
}

func (a *Authority) apply() error {
	read := a.files.judged
	if read.failure != "" {
		return errors.New(read.failure)
	}
	pool, err := certutil.NewPoolFromBytes(read.contents[0])
	if err == nil {
		a.current.Store(pool)
	}
	return err
}
