package reload

import (
	"bytes"
	"context"
	"os"
	"slices"
	"time"
)

// Files are polled, which sees every way of replacing them, the kubelet's swap of a link included.
const interval = 500 * time.Millisecond

// files are some files that change together.
type files struct {
	paths []string
	// judged is the reading last acted on, and previous the one from the last poll.
	judged, previous reading
}

type reading struct {
	contents [][]byte
	failure  string
}

func (r reading) equal(other reading) bool {
	return r.failure == other.failure && slices.EqualFunc(r.contents, other.contents, bytes.Equal)
}

func openFiles(paths ...string) files {
	f := files{paths: paths}
	f.judged = f.read()
	return f
}

func (f *files) read() (r reading) {
	for _, path := range f.paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return reading{failure: err.Error()}
		}
		r.contents = append(r.contents, content)
	}
	return r
}

// changed reports a change only when it reads the same twice. Half a file can be valid: a
// configuration without its mandatory settings, or a certificate without its chain.
func (f *files) changed() bool {
	now := f.read()
	settled := now.equal(f.previous)
	f.previous = now
	if !settled || now.equal(f.judged) {
		return false
	}
	f.judged = now
	return true
}

// follow calls poll until ctx ends.
func follow(ctx context.Context, poll func()) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			poll()
		}
	}
}
