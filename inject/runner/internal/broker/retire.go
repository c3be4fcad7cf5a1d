package broker

import (
	"bytes"
	"context"
	"slices"

	"github.com/tfgate/tfgate/inject/internal/wire"
)

// An apply that makes its own plan configures each provider block twice. A reattached CLI never says that it is done
// with the first instance, so that has to be told from what comes next. Only an idle instance that has changed nothing is
// retired, and if it is called after all, it gets a new process with the same configuration.

// retirePredecessor returns once the process that had the same configuration has gone, as it would have without
// tfgate: it may hold a lock or a port.
func (p *pool) retirePredecessor(ctx context.Context, configuration []byte) {
	for _, r := range p.retire(func(i *instance) bool { return i.used && bytes.Equal(blockIn(i.configuration), blockIn(configuration)) }) {
		select {
		case <-r.gone:
		case <-ctx.Done():
		}
	}
}

// blockIn returns the provider block's values in a request to configure. Terraform's other fields differ between its walks.
func blockIn(request []byte) []byte {
	const configField = 2
	if block := wire.Bytes(request, configField); block != nil {
		return block
	}
	return request
}

// retirePlanners is for the first change. Only planning refreshes, and that is over by then.
func (b *Broker) retirePlanners() {
	for _, p := range b.pools {
		p.retire(func(i *instance) bool { return i.refreshed })
	}
}

func (p *pool) retire(done func(*instance) bool) (ended []*process) {
	p.mu.Lock()
	instances := slices.Clone(p.instances)
	p.mu.Unlock()
	for _, i := range instances {
		if !i.mu.TryLock() { // it is being called
			continue
		}
		if i.own != nil && i.calls == 0 && i.leases == 0 && !i.applied && done(i) {
			i.own.end()
			ended, i.own = append(ended, i.own), nil
		}
		i.mu.Unlock()
	}
	return ended
}
