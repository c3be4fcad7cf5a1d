package install

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tfgate/tfgate/inject/internal/cliconfig"
	"github.com/tfgate/tfgate/inject/internal/lockfile"
	"github.com/tfgate/tfgate/inject/internal/plugin"
	"github.com/tfgate/tfgate/inject/internal/provider"
	"github.com/tfgate/tfgate/inject/internal/requires"
)

// A place is how a package is put before the CLI.
type place int

const (
	nowhere  place = iota
	reserved       // an empty folder in the view
	viewed         // a link in the view
	packed         // its archive in the view, for the CLI to check and unpack
	linked         // a link in the working directory, and an empty folder in the view
)

// A pass is one run of the real init.
type pass struct {
	*session
	number int
	// home holds the view. configFile is the CLI's configuration, which has the user's tokens in it.
	home, configFile string
	listener         net.Listener
	// again is set once this pass is known to need another.
	again atomic.Bool

	// original is the lock file as found, and lock as the CLI reads it.
	original, lock *lockfile.File
	vouched        []provider.Package                    // in the store, with their h1 in lock
	skipped        map[provider.Address]provider.Package // like vouched, but the CLI is told to leave them alone
	surveyed       func() error
	needed         requires.Needs // once surveyed
	pluginCache    string         // the user's, if it is in use

	state    sync.Mutex
	places   map[provider.Package]place
	fresh    map[provider.Package]bool // what this pass installs, rather than finds
	refusals []error
}

func (s *session) newPass(number int) (_ *pass, err error) {
	p := &pass{session: s, number: number, places: map[provider.Package]place{}, fresh: map[provider.Package]bool{}, skipped: map[provider.Address]provider.Package{}}
	p.surveyed = sync.OnceValue(p.survey)
	if p.original, err = lockfile.Read(s.dir.path); err != nil {
		return nil, err
	}
	p.lock = p.original
	// A plugin cache gives hits only for locked providers, and is unsafe to share between runs. So it
	// stays on only for the sake of a locked provider that the store won't supply.
	for addr := range p.lock.Entries {
		if !s.expects(addr) {
			p.pluginCache = s.user.PluginCache()
		}
	}
	if p.configFile, err = s.req.PrivateFile("cache.tfrc"); err != nil {
		return nil, err
	}
	if p.home, err = os.MkdirTemp(s.dir.scratch, passPrefix); err != nil {
		return nil, err
	}
	if p.listener, err = net.Listen("tcp", "127.0.0.1:0"); err == nil {
		err = errors.Join(os.Mkdir(p.view(), 0o700), p.writeConfig())
	}
	if err == nil {
		p.seed()
		err = s.ctx.Err()
	}
	if err != nil {
		p.restoreLock()
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *pass) view() string { return filepath.Join(p.home, "view") }

func (p *pass) close() {
	if p.listener != nil {
		_ = p.listener.Close()
	}
	_ = os.RemoveAll(p.home)
	_ = os.Remove(p.configFile)
}

func (p *pass) writeConfig() error {
	add := cliconfig.Additions{Hosts: map[string]provider.Services{}, Mirror: p.view(), NoPluginCache: p.pluginCache == ""}
	for host, services := range p.hosts {
		urls := map[string]string{}
		maps.Copy(urls, services.URLs)
		urls[provider.ProvidersService] = "http://" + p.listener.Addr().String() + "/" + host + "/"
		add.Hosts[host] = provider.Services{URLs: urls}
	}
	return os.WriteFile(p.configFile, p.user.Render(add), 0o600)
}

func (p *pass) run(start func(Run) (int, error)) (int, error) {
	defer p.close()
	stop := p.serve()
	code, err := start(p.command())
	stop()
	if err = errors.Join(err, p.replaceDecoys()); code == 0 && err == nil {
		err = p.finish()
	}
	if code != 0 || err != nil || p.again.Load() {
		p.restoreLock()
	}
	p.dropPluginCacheLinks()
	if code == 0 && !p.again.Load() {
		p.dir.tidy(lockfile.Files, lockfile.Unchecked)
	} else {
		p.dir.tidy(lockfile.Files)
	}
	if code != 0 && err == nil && !p.again.Load() {
		err = errors.Join(p.refusals...)
	}
	return code, err
}

func (p *pass) command() Run {
	r := Run{Args: p.req.Args, Env: without(p.req.Env, "TF_CLI_CONFIG_FILE", "TF_REGISTRY_CLIENT_TIMEOUT")}
	// The CLI's ten seconds for an answer from a registry would have to cover a whole download.
	r.Env = append(r.Env, "TF_CLI_CONFIG_FILE="+p.configFile, "TF_REGISTRY_CLIENT_TIMEOUT=3600")
	if p.pluginCache == "" {
		r.Env = without(r.Env, "TF_PLUGIN_CACHE_DIR")
	}
	if len(p.skipped) > 0 {
		r.Env = append(without(r.Env, plugin.ReattachVariable), plugin.ReattachVariable+"="+plugin.Unattached(slices.Collect(maps.Keys(p.skipped))))
	}
	if at := slices.Index(r.Args, "init"); p.number > 1 && at >= 0 {
		r.Args = slices.Concat(r.Args[:at+1], p.flags.again)
		r.Env = without(r.Env, "TF_CLI_ARGS", "TF_CLI_ARGS_init")
	}
	if p.flags.json {
		r.Stdout = unlessAgain{os.Stdout, p}
	} else {
		r.Stderr = unlessAgain{os.Stderr, p}
	}
	return r
}

// unlessAgain drops the errors of a pass that was made to fail. Any real one comes back in the next.
type unlessAgain struct {
	out  io.Writer
	pass *pass
}

func (u unlessAgain) Write(text []byte) (int, error) {
	if u.pass.again.Load() {
		return len(text), nil
	}
	return u.out.Write(text)
}

// repeat asks for another pass, in which pkg is expected, and reports whether there will be one.
func (p *pass) repeat(pkg provider.Package, why string) bool {
	if p.number == maxPasses {
		return false
	}
	p.mu.Lock()
	p.chosen[pkg.Address] = pkg
	p.mu.Unlock()
	p.say("running init again for %v: %s", pkg, why)
	p.again.Store(true)
	return true
}

// restoreLock undoes this pass's changes to the lock file.
func (p *pass) restoreLock() {
	if bytes.Equal(p.lock.Text, p.original.Text) && !p.again.Load() {
		return
	}
	if err := lockfile.PutBack(p.dir.path, p.original.Text, nil); err != nil {
		p.say("%v", err)
	}
}

// dropPluginCacheLinks removes the links to the view that the CLI left in the user's plugin cache.
func (p *pass) dropPluginCacheLinks() {
	dir := p.pluginCache
	if dir == "" {
		return
	} else if !filepath.IsAbs(dir) {
		dir = filepath.Join(p.dir.path, dir)
	}
	for _, pkg := range linksBelow(dir, p.view()) {
		if _, err := os.Readlink(p.dir.installed(pkg)); err == nil {
			_ = p.dir.link(pkg) // it led there by way of the plugin cache
		}
		_ = os.Remove(filepath.Join(dir, pkg.Path()))
	}
}

func (p *pass) placeOf(pkg provider.Package) place {
	p.state.Lock()
	defer p.state.Unlock()
	return p.places[pkg]
}

func (p *pass) setPlace(pkg provider.Package, at place, fresh bool) {
	p.state.Lock()
	defer p.state.Unlock()
	p.places[pkg], p.fresh[pkg] = at, fresh
}
