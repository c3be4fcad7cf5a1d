package broker

import (
	"context"
	"sync"

	"github.com/tfgate/tfgate/inject/internal/plugin"
)

// An instance is one connection of the CLI, which takes it for a process of its own.
type instance struct {
	pool *pool

	mu sync.Mutex
	// validation and configuration are the requests that it was set up with.
	validation, configuration []byte
	configured                bool
	own                       *process
	// calls are under way, and leases are its open ephemeral resources.
	calls, leases int
	// These say what calls it has had since it was configured.
	used, refreshed, applied bool
}

func (p *pool) newInstance() *instance {
	i := &instance{pool: p}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.instances = append(p.instances, i)
	return i
}

// begin returns the process for a call, which must be followed by finish. request is needed only for Configure.
func (i *instance) begin(ctx context.Context, method string, request []byte) (*plugin.Client, error) {
	p := i.pool
	i.note(method)
	if method == p.methods.Apply {
		p.applying.Do(p.retirePlanners)
	} else if method == p.methods.Configure && p.Rounds > 1 {
		p.retirePredecessor(ctx, request)
	}
	i.mu.Lock()
	var err error
	if i.own == nil && (i.configured || method == p.methods.Configure) {
		err = i.adopt(p.take())
	}
	if method == p.methods.Configure {
		i.configuration, i.configured = request, true
	}
	r := i.own
	i.mu.Unlock()
	if err != nil {
		return nil, err
	} else if r == nil {
		return p.unconfigured(ctx)
	}
	return r.connect(ctx)
}

func (i *instance) note(method string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.calls++
	i.used = i.configured
	switch methods := i.pool.methods; method {
	case methods.Read:
		i.refreshed = true
	case methods.Apply:
		i.applied = true
	case methods.OpenEphemeral:
		i.leases++
	case methods.CloseEphemeral:
		i.leases--
	}
}

func (i *instance) finish() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.calls--
}

// validate checks a provider block for an instance that is not configured, and reports false for any other. The CLI asks in
// each of its walks, and the AWS provider takes from a tenth of a second to two seconds to give the same answer again.
func (i *instance) validate(ctx context.Context, request []byte) (answer []byte, ok bool) {
	p := i.pool
	i.mu.Lock()
	configured := i.configured
	i.validation = request
	i.mu.Unlock()
	if configured {
		return nil, false
	}
	p.mu.Lock()
	ask := p.validations[string(request)]
	if ask == nil {
		ask = sync.OnceValues(func() ([]byte, error) {
			c, err := p.unconfigured(ctx)
			if err != nil {
				return nil, err
			}
			return c.Call(ctx, c.ValidateConfig, request)
		})
		p.validations[string(request)] = ask
	}
	p.mu.Unlock()
	answer, err := ask()
	return answer, err == nil
}

// adopt gives the instance a process. One that may set itself up in earlier calls hears of those first.
func (i *instance) adopt(s spare) error {
	c, err := s.ready()
	if d, _ := i.pool.described(); err == nil && i.validation != nil && !d.optional {
		_, err = c.Call(s.life, c.ValidateConfig, i.validation)
	}
	s.configured.Store(true)
	if err == nil && i.configured {
		_, err = c.Call(s.life, c.Configure, i.configuration)
	}
	if err != nil {
		s.end()
		return err
	}
	i.own = s.process
	return nil
}
