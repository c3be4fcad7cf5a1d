package broker

import (
	"context"
	"net"
	"net/http"
	"sync"

	"github.com/tfgate/tfgate/inject/internal/plugin"
	"github.com/tfgate/tfgate/inject/internal/schema"
)

// maxSpares bounds the processes that start on a guess.
const maxSpares = 4

// A pool is the processes of one provider.
type pool struct {
	*Broker
	Provider
	protocol int
	methods  plugin.Methods
	listener *net.UnixListener
	server   *http.Server
	// stdio has what the processes print, for any of the CLI's connections to take.
	stdio chan []byte
	// common serves the instances that aren't configured.
	common func() *process
	// described and answers are worked out once.
	cached    *schema.Schema
	described func() (description, error)
	answers   func() (schema.Schema, error)
	complaint sync.Once

	mu        sync.Mutex
	spares    []spare
	refills   int
	instances []*instance
	// validations are the answers to provider blocks, by request.
	validations map[string]func() ([]byte, error)
}

// A spare is a process that has had no call from the CLI. ready returns once it can be configured.
type spare struct {
	*process
	ready func() (*plugin.Client, error)
}

func newPool(b *Broker, spec Provider) *pool {
	p := &pool{Broker: b, Provider: spec, stdio: make(chan []byte), refills: spec.Instances * (spec.Rounds - 1)}
	p.validations = map[string]func() ([]byte, error){}
	p.common = sync.OnceValue(p.start)
	p.described = sync.OnceValues(p.describe)
	p.answers = sync.OnceValues(p.trim)
	return p
}

// open starts the first processes, and learns the protocol, which the CLI must be told before it starts.
func (p *pool) open(ctx context.Context) (err error) {
	var first []*process
	if p.Validates {
		if err := p.common().failure(); err != nil {
			return err
		}
	}
	for range min(p.Instances, maxSpares) {
		first = append(first, p.start())
	}
	if p.cached = p.Cached(); p.cached != nil {
		p.protocol = p.cached.Protocol
	} else if c, err := p.common().connect(ctx); err != nil {
		return err
	} else {
		p.protocol = c.Protocol
	}
	p.methods = plugin.MethodsOf(p.protocol)
	for _, r := range first {
		p.spares = append(p.spares, p.prepare(r))
	}
	if p.Validates {
		p.work.Go(func() { _, _ = p.described() }) // whoever needs it hears of a failure
	}
	return p.listen()
}

// unconfigured returns the common process, once it has had its schema call if it needs one.
func (p *pool) unconfigured(ctx context.Context) (*plugin.Client, error) {
	_, _ = p.described()
	return p.common().connect(ctx)
}

// prepare makes the schema call that a process needs before any other, if it is of that kind. It makes no call
// that the CLI wouldn't: after GetMetadata, for one, a provider built on terraform-plugin-mux finds each of its types twice.
func (p *pool) prepare(r *process) spare {
	s := spare{r, sync.OnceValues(func() (*plugin.Client, error) {
		c, err := r.connect(r.life)
		if err != nil {
			return nil, err
		}
		if d, _ := p.described(); !d.optional {
			_, err = c.Call(r.life, c.Schema, nil)
		}
		return c, err
	})}
	p.work.Go(func() { _, _ = s.ready() }) // whoever takes it hears of a failure
	return s
}

// take returns a process for one instance to keep.
func (p *pool) take() spare {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.spares) == 0 {
		p.spares = append(p.spares, p.prepare(p.start()))
	}
	taken := p.spares[0]
	if p.spares = p.spares[1:]; p.refills > 0 && len(p.spares) < maxSpares {
		p.refills--
		p.spares = append(p.spares, p.prepare(p.start()))
	}
	return taken
}

// A description is a provider's whole schema.
type description struct {
	whole    *schema.Schema
	optional bool
}

func (p *pool) describe() (description, error) {
	cached := p.cached
	if p.cached = nil; cached != nil && cached.Optional() {
		return description{cached, true}, nil
	}
	c, err := p.common().connect(p.life)
	if err != nil {
		return description{}, err
	}
	fetched, err := schema.Fetch(p.life, c)
	if err != nil {
		return description{}, err
	}
	if kept := fetched; cached == nil {
		p.work.Go(func() { p.Keep(kept) })
	}
	return description{&fetched, fetched.Optional()}, nil
}

// trim returns what the CLI is handed. A type that the provider lacks calls for the whole, in which the
// CLI finds what was meant.
func (p *pool) trim() (schema.Schema, error) {
	keep := p.inUse()
	d, err := p.described()
	if err != nil {
		return schema.Schema{}, err
	}
	answers := *d.whole
	if keep != nil && answers.Has(p.Declared) {
		answers = answers.Trim(keep)
	}
	p.logs.handed(p.Address, len(answers.Types), len(d.whole.Types))
	*d.whole = schema.Schema{} // megabytes that nothing else needs
	return answers, nil
}
