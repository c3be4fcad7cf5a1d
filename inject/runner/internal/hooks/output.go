package hooks

import (
	"bytes"
	"io"
	"sync"
)

// An output passes a hook's text on as it comes, with the hook's name before each line.
type output struct {
	mu      sync.Mutex
	to      io.Writer
	prefix  string
	midLine bool
}

func (o *output) Write(text []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	var marked []byte
	for line := range bytes.Lines(text) {
		if !o.midLine {
			marked = append(marked, o.prefix...)
		}
		marked = append(marked, line...)
		o.midLine = line[len(line)-1] != '\n'
	}
	_, _ = o.to.Write(marked) // a hook doesn't fail because nobody reads the log
	return len(text), nil
}

// endLine keeps what follows from joining the hook's last line.
func (o *output) endLine() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.midLine {
		_, _ = io.WriteString(o.to, "\n")
		o.midLine = false
	}
}
