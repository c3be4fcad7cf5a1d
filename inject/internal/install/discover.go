package install

import (
	"context"
	"net/http"
	"time"

	"github.com/tfgate/tfgate/inject/internal/provider"
)

const (
	// How long discovery may take for a registry that nothing suggests this run needs.
	sideHostPatience     = time.Second
	ownDiscoveryPatience = 3 * time.Second
)

// discover learns a host's other services, since standing in for one replaces the discovery of all.
func (s *session) discover(host string, needed bool) {
	patience := time.Minute
	if !needed && !s.req.Settings.Required {
		patience = sideHostPatience
	}
	ctx, cancel := context.WithTimeout(s.ctx, patience)
	defer cancel()
	services, err := provider.Services{}, s.cacheErr
	if err == nil {
		services, err = s.cache.Services(ctx, host)
	}
	if err != nil && !s.req.Settings.Required {
		if needed && s.ctx.Err() == nil {
			s.say("going on without the provider cache for %s: %v", host, err)
		}
		return
	} else if err != nil {
		services = provider.WellKnown(host)
	}
	if len(services.URLs) == 0 { // the cache can't reach the host, but this pod may, for its modules
		services = discoverHere(ctx, host)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hosts[host] = services
}

// discoverHere asks a host from this container, with its proxy and roots.
func discoverHere(ctx context.Context, host string) (none provider.Services) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, provider.DiscoveryURL(host).String(), nil)
	if err != nil {
		return none
	}
	req.Header.Set("Accept", "application/json")
	resp, err := (&http.Client{Timeout: ownDiscoveryPatience}).Do(req)
	if err != nil {
		return none
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return none
	}
	services, _ := provider.ReadServices(resp) // none, if it is not valid
	return services
}
