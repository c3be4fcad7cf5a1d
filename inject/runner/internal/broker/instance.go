package broker

import (
	"context"
	"slices"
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
	// calls are under way. refreshed and applied say what kinds it has had.
	calls              int
	refreshed, applied bool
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
	if method == p.methods.Apply {
		i.mu.Lock()
		i.applied = true
		i.mu.Unlock()
		p.applying.Do(p.retirePlanners)
	}
	i.mu.Lock()
	i.calls++
	i.refreshed = i.refreshed || method == p.methods.Read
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

// retirePlanners ends the processes that an apply used for its plan. A reattached CLI never says that it is
// done with an instance, but only planning refreshes, and that is over at the first change. Should such an instance
// be called after all, it gets a new process.
func (b *Broker) retirePlanners() {
	for _, p := range b.pools {
		p.mu.Lock()
		instances := slices.Clone(p.instances)
		p.mu.Unlock()
		for _, i := range instances {
			if !i.mu.TryLock() { // it is being configured
				continue
			}
			if i.own != nil && i.refreshed && !i.applied && i.calls == 0 {
				i.own.end()
				i.own = nil
			}
			i.mu.Unlock()
		}
	}
}
