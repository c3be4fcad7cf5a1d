// Package reload keeps the configuration in force in step with its file.
package reload

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/tfgate/tfgate/inject"
)

// The file is polled, which sees every way of replacing it, the kubelet's swap of a link included.
const interval = 500 * time.Millisecond

// A Reloader holds the injector of the last good configuration.
type Reloader struct {
	path    string
	log     *slog.Logger
	current atomic.Pointer[inject.Injector]
	// judged is the reading last acted on, and previous the one from the last poll.
	judged, previous reading

	valid   prometheus.Gauge
	reloads *prometheus.CounterVec
}

type reading struct {
	content []byte
	failure string
}

func (r reading) equal(other reading) bool {
	return r.failure == other.failure && bytes.Equal(r.content, other.content)
}

// New loads the file at path, or the defaults if path is empty. There is no last good one yet, so a bad file is an error.
func New(path string, log *slog.Logger, registry prometheus.Registerer) (*Reloader, error) {
	metrics := promauto.With(registry)
	r := &Reloader{
		path: path, log: log,
		valid: metrics.NewGauge(prometheus.GaugeOpts{
			Name: "tfgate_config_valid", Help: "1 if the configuration file is in force, 0 if it is bad and an earlier one is.",
		}),
		reloads: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "tfgate_config_reloads_total", Help: "Changes of the configuration file, by result.",
		}, []string{"result"}),
	}
	r.reloads.WithLabelValues("applied")
	r.reloads.WithLabelValues("refused")
	if path != "" {
		r.judged = r.read()
	}
	if err := r.apply(r.judged); err != nil {
		return nil, fmt.Errorf("configuration %s:\n%w", path, err)
	}
	return r, nil
}

// Injector returns the injector in force.
func (r *Reloader) Injector() *inject.Injector { return r.current.Load() }

// Start follows the file until ctx ends.
func (r *Reloader) Start(ctx context.Context) error {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for r.path != "" {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			r.poll()
		}
	}
	return nil
}

// poll acts on a change only when it reads the same twice: half a file can be valid, and lack the mandatory settings.
func (r *Reloader) poll() {
	now := r.read()
	settled := now.equal(r.previous)
	r.previous = now
	if !settled || now.equal(r.judged) {
		return
	}
	r.judged = now
	if err := r.apply(now); err != nil {
		r.valid.Set(0)
		r.reloads.WithLabelValues("refused").Inc()
		r.log.Error("configuration refused; the last good one stays in force", "path", r.path, "error", err.Error())
		return
	}
	r.reloads.WithLabelValues("applied").Inc()
	r.log.Info("configuration reloaded", "path", r.path)
}

func (r *Reloader) read() reading {
	content, err := os.ReadFile(r.path)
	if err != nil {
		return reading{failure: err.Error()}
	}
	return reading{content: content}
}

func (r *Reloader) apply(file reading) error {
	if file.failure != "" {
		return fmt.Errorf("can't be read: %s", file.failure)
	}
	injector, err := inject.New(file.content)
	if err == nil {
		r.current.Store(injector)
		r.valid.Set(1)
	}
	return err
}
