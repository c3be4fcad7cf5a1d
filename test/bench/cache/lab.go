package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"

	"github.com/tfgate/tfgate/test/internal/cacherig"
	"github.com/tfgate/tfgate/test/internal/registry"
	"github.com/tfgate/tfgate/test/internal/tools"
)

// Init never starts the provider, so nothing here could call AWS.
const module = `terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = ">= 6.0" }
  }
}
`

// smallModule needs the four small providers.
const smallModule = `provider "null" {}
provider "random" {}
provider "local" {}
provider "tls" {}
`

// A lab is a loopback registry, a cluster cache, and a node store with one pod on it.
type lab struct {
	ctx      context.Context
	dir      string
	programs cacherig.Programs
	upstream *registry.Server
	settings string
	node     *cacherig.Cache
	runner   string
	closers  []func()
}

func newLab(ctx context.Context) (_ *lab, err error) {
	if found, _ := filepath.Glob(filepath.Join(tools.Plugins(), "*", "hashicorp", "aws")); len(found) == 0 {
		return nil, errors.New("the AWS provider is not installed; run `test/tools/install bench`")
	}
	l := &lab{ctx: ctx}
	if l.dir, err = os.MkdirTemp("/var/tmp", "tfgate-bench-"); err != nil { // /tmp may be in memory
		return nil, err
	}
	l.closers = append(l.closers, func() { _ = os.RemoveAll(l.dir) })
	defer func() {
		if err != nil {
			l.close()
		}
	}()
	if l.programs, err = cacherig.Build(l.dir); err != nil {
		return nil, err
	}
	if l.upstream, err = registry.Start(); err != nil {
		return nil, err
	}
	l.closers = append(l.closers, l.upstream.Close)
	settings, _ := json.Marshal(map[string]string{"proxy": l.upstream.Proxy, "caBundle": l.upstream.CA})
	l.settings = string(settings)
	err = errors.Join(l.upstream.Prepare("hashicorp/aws"), write(l.path("roots.pem"), l.upstream.CA), write(l.path("config.yaml"), "cache: "+l.settings))
	if err != nil {
		return nil, err
	}
	return l, l.startNode()
}

func (l *lab) path(parts ...string) string { return filepath.Join(l.dir, filepath.Join(parts...)) }

func (l *lab) close() {
	for i := len(l.closers) - 1; i >= 0; i-- {
		l.closers[i]()
	}
}

// startNode asks the node store for a volume as the CSI driver does, with links in place of its mounts.
func (l *lab) startNode() error {
	cluster, err := l.programs.Start(nil, "--store="+l.path("cluster"), "--config="+l.path("config.yaml"), "--listen=127.0.0.1:0")
	if err != nil {
		return err
	}
	l.closers = append(l.closers, cluster.Stop)
	if l.node, err = l.programs.Start(nil, "node", "--store="+l.path("node"), "--cluster-url="+cluster.URL, "--listen=127.0.0.1:0"); err != nil {
		return err
	}
	l.closers = append(l.closers, l.node.Stop)
	control := http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("unix", l.path("node", "control.sock"))
	}}}
	req, _ := http.NewRequestWithContext(l.ctx, http.MethodPut, "http://node/v1/volumes/01", nil)
	resp, err := control.Do(req)
	if err != nil {
		return err
	}
	resp.Body.Close()
	packages := l.path("node", "volumes", "01", "v1", "packages")
	if err := errors.Join(os.Remove(packages), os.Symlink(l.path("node", "v1", "packages"), packages)); err != nil {
		return fmt.Errorf("the node store made no volume: %w", err)
	}
	l.runner, err = l.programs.Install(l.path("pod"), l.path("node", "volumes", "01"), runnerSettings)
	return err
}

// With required, a run that fell back on a download would fail rather than be measured.
const runnerSettings = `"cache":{"required":true}`

func write(path, text string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
}
