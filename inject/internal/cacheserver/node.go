package cacheserver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tfgate/tfgate/inject/internal/cacheapi"
	"github.com/tfgate/tfgate/inject/internal/depot"
	"github.com/tfgate/tfgate/inject/internal/describe"
	"github.com/tfgate/tfgate/inject/internal/install"
)

const (
	followInterval = 10 * time.Second
	followRetry    = time.Second
	configKey      = "config"
)

// NodeOptions say where the node store gets its configuration and serves its metrics.
type NodeOptions struct {
	ClusterURL, CAFile string
	Listen             string
	SchemasSocket      string
}

// Node fills a node's store. It runs in a namespace of its own, out of reach of the platform's ConfigMap,
// so it follows the cluster cache's configuration, and keeps a copy for when that is down.
func (p Process) Node(ctx context.Context, o NodeOptions) error {
	// Until it has heard the platform's rules for upstream, it doesn't go there.
	first := install.Config{ClusterURL: o.ClusterURL, ClusterOnly: true}
	if o.CAFile != "" {
		roots, err := os.ReadFile(o.CAFile)
		if err != nil {
			return err
		}
		first.CABundle = string(roots)
	}
	if problems := first.Validate(""); problems.HasErrors() {
		return fmt.Errorf("check --cluster-url and --ca: %s", strings.Join(problems.Errors(), "; "))
	}
	d, err := depot.Open(depot.Options{Dir: p.StoreDir, Config: first, Env: p.Env, Log: p.Log})
	if err != nil {
		return err
	}
	defer d.Close()
	f := follower{Process: p, depot: d, first: first, cluster: depot.ClusterClient(first)}
	if kept := (install.Config{}); d.Store().Recall(configKey, &kept) {
		f.adopt(kept)
	}
	wait := f.poll(ctx)

	monitoring, err := net.Listen("tcp", o.Listen)
	if err != nil {
		return err
	}
	defer monitoring.Close()
	v := volumes{depot: d, desk: describe.NewDesk(d.Store(), p.Log), dir: filepath.Join(p.StoreDir, cacheapi.VolumesDir), servers: map[string]*http.Server{}}
	defer v.close()
	d.Gauge("volumes", "Pods that have the node store mounted.", v.count)
	if err := v.resume(); err != nil {
		p.Log.Error("some running pods are left without the cache", "error", err)
	}
	control, err := cacheapi.Listen(filepath.Join(p.StoreDir, cacheapi.ControlSocket))
	if err != nil {
		return err
	}
	defer control.Close()
	if err := os.Chmod(filepath.Join(p.StoreDir, cacheapi.ControlSocket), 0o600); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	if o.SchemasSocket != "" {
		workers, err := cacheapi.Listen(o.SchemasSocket)
		if err != nil {
			return err
		}
		group.Go(func() error {
			v.desk.Run(ctx, workers)
			return nil
		})
	}
	p.Log.Info("serving the node store", "address", monitoring.Addr().String())
	group.Go(func() error { return serve(ctx, d.Server(d.Monitoring()), monitoring, 0) })
	group.Go(func() error { return serve(ctx, d.Server(v.handler()), control, time.Second) })
	group.Go(func() error {
		every(ctx, wait, func() time.Duration { return f.poll(ctx) })
		return nil
	})
	return group.Wait()
}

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
