package cacheserver

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/tfgate/tfgate/inject/internal/cacheapi"
	"github.com/tfgate/tfgate/inject/internal/depot"
	"github.com/tfgate/tfgate/inject/internal/install"
)

const (
	followInterval = 10 * time.Second
	followRetry    = time.Second
	configKey      = "config"
)

// A follower keeps a node store's configuration the same as the cluster cache's.
type follower struct {
	Process
	depot   *depot.Depot
	cluster *cacheapi.Client
	first   install.Config
	current *install.Config
	failing bool
}

// poll returns how long to wait for the next.
func (f *follower) poll(ctx context.Context) time.Duration {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	var latest install.Config
	if err := f.cluster.Call(ctx, http.MethodGet, cacheapi.ConfigPath, &latest); err != nil {
		if !f.failing && !errors.Is(err, context.Canceled) {
			f.Log.Warn("can't read the configuration from the cluster cache", "error", err)
		}
		f.failing = true
		return followRetry
	}
	f.failing = false
	if f.current == nil || !reflect.DeepEqual(*f.current, latest) {
		f.adopt(latest)
		if err := f.depot.Store().Remember(configKey, latest); err != nil {
			f.Log.Warn("can't keep the configuration", "error", err)
		}
	}
	return followInterval
}

func (f *follower) adopt(config install.Config) {
	own := config
	own.ClusterURL, own.CABundle = f.first.ClusterURL, strings.TrimSpace(config.CABundle+"\n"+f.first.CABundle)
	f.depot.Configure(own)
	if f.current == nil {
		f.depot.Tend() // not before, since the default cap could evict much of a larger store
	}
	f.current = &config
}
