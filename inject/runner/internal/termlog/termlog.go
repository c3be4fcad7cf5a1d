// Package termlog writes a container's termination message, which `kubectl describe pod` shows.
package termlog

import (
	"os"
	"strings"

	"github.com/tfgate/tfgate/inject/internal/handoff"
)

// maxBytes leaves half of the kubelet's 4096 to whatever the container writes there itself.
const maxBytes = 2048

// maxFileBytes is where the file starts again. The kubelet reads only its end, and a long-lived
// executor has no end of failures.
const maxFileBytes = 64 << 10

// A Log is the message's file. The zero Log discards what it is given.
type Log struct {
	path  string
	flags int
}

// Default returns the usual file. It is never created: where it is missing, this is not a pod.
func Default() Log { return DefaultUnder("") }

// DefaultUnder returns the usual file of the container with a root.
func DefaultUnder(root string) Log { return Log{path: root + handoff.DefaultTerminationLog} }

// At returns the file that the container's terminationMessagePath names.
func At(path string) Log { return Log{path, os.O_CREATE} }

// Write appends one line for each failure. The message is a courtesy: failures are on stderr too, so
// an unwritable file is no error.
func (l Log) Write(failures []string) {
	if l.path == "" || len(failures) == 0 {
		return
	}
	text := "tfgate: " + strings.Join(failures, "\ntfgate: ")
	if len(text) > maxBytes {
		text = strings.ToValidUTF8(text[:maxBytes-4], "") + "..."
	}
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|l.flags, 0o644)
	if err != nil {
		return
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
		_ = file.Truncate(0)
	}
	_, _ = file.WriteString(text + "\n")
}
