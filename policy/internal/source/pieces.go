package source

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// A piece is a run of whole top-level blocks. HCL holds all the tokens of what it parses in one growing slice,
// so small pieces take less time and memory, and they can be parsed side by side.
type piece struct {
	src []byte
	at  hcl.Range
}

const (
	pieceSize   = 512
	mostParsers = 4
)

type parsed struct {
	body  *hclsyntax.Body
	diags hcl.Diagnostics
}

// ParseAll parses the pieces of files in native syntax side by side, ready for Body.
func ParseAll(texts []*Text) {
	type job struct {
		text   *Text
		piece  int
		failed *atomic.Int64 // one more than the index of a piece of the text that has failed
	}
	var jobs []job
	for _, t := range texts {
		t.results = make([]parsed, len(t.pieces))
		failed := new(atomic.Int64)
		for i := range t.pieces {
			jobs = append(jobs, job{t, i, failed})
		}
	}
	var next atomic.Int64
	work := func() {
		for i := next.Add(1) - 1; i < int64(len(jobs)); i = next.Add(1) - 1 {
			j := jobs[i]
			if failed := int(j.failed.Load()); failed > 0 && failed <= j.piece {
				continue // only a file's first mistake is reported
			}
			result := j.text.pieces[j.piece].parse()
			if j.text.results[j.piece] = result; result.diags.HasErrors() {
				j.failed.Store(int64(j.piece) + 1)
			}
		}
	}
	var parsers sync.WaitGroup
	for range min(mostParsers, runtime.GOMAXPROCS(0), len(jobs)) - 1 {
		parsers.Go(work)
	}
	work()
	parsers.Wait()
}

// Body parses a file in native syntax, unless ParseAll has.
func (t *Text) Body() (*hclsyntax.Body, *SyntaxError) {
	if t.results == nil {
		ParseAll([]*Text{t})
	}
	results := t.results
	t.results = nil
	return t.join(results)
}

func (p piece) parse() (result parsed) {
	defer func() {
		if recover() != nil { // nothing above would catch it on another goroutine
			result.diags = hcl.Diagnostics{{Severity: hcl.DiagError, Summary: "The parser failed on the blocks that start here", Subject: &p.at}}
		}
	}()
	file, diags := hclsyntax.ParseConfig(p.src, p.at.Filename, p.at.Start)
	content, _ := file.Body.(*hclsyntax.Body)
	return parsed{content, diags}
}

func (t *Text) join(results []parsed) (*hclsyntax.Body, *SyntaxError) {
	whole := &hclsyntax.Body{Attributes: hclsyntax.Attributes{}}
	for _, r := range results {
		if r.diags.HasErrors() {
			return nil, t.firstError(r.diags)
		}
		whole.Blocks = append(whole.Blocks, r.body.Blocks...)
		for _, a := range SortedAttributes(r.body) {
			if whole.Attributes[a.Name] != nil {
				return nil, &SyntaxError{a.NameRange, "Attribute redefined", "Set each argument only once."}
			}
			whole.Attributes[a.Name] = a
		}
	}
	t.forget(whole)
	return whole, t.firstError(nil)
}

// SortedAttributes returns a body's arguments in the order written.
func SortedAttributes(body *hclsyntax.Body) []*hclsyntax.Attribute {
	list := make([]*hclsyntax.Attribute, 0, len(body.Attributes))
	for _, a := range body.Attributes {
		list = append(list, a)
	}
	slices.SortFunc(list, func(a, b *hclsyntax.Attribute) int { return a.NameRange.Start.Byte - b.NameRange.Start.Byte })
	return list
}
