package install

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tfgate/tfgate/inject/internal/cacheapi"
	"github.com/tfgate/tfgate/inject/internal/lockfile"
	"github.com/tfgate/tfgate/inject/internal/provider"
	"github.com/tfgate/tfgate/inject/internal/requires"
)

// seed fetches the locked providers before the CLI reads the lock file. The CLI can check a folder only
// against an h1 hash, so where the lock file vouches for the archive alone, the h1 of that archive's files
// is added to it.
func (p *pass) seed() {
	var (
		all   sync.WaitGroup
		mu    sync.Mutex
		ready = map[provider.Package]provider.Manifest{}
		needs = sync.OnceValue(p.needs)
	)
	for addr := range p.lock.Entries {
		pkg := p.lock.Selected(addr)
		all.Go(func() {
			if chosen, ok := p.chosenBefore(addr); ok {
				pkg = chosen
			} else if !p.likelyKept(pkg, needs) {
				return
			}
			if r, err := p.obtain(pkg); err == nil { // a failure is told if the CLI turns out to need it
				mu.Lock()
				defer mu.Unlock()
				ready[pkg] = r.Manifest
			}
		})
	}
	all.Wait()

	missing := map[provider.Address][]string{}
	for pkg, m := range ready {
		if p.lock.Check(pkg, m) == lockfile.ArchiveOnly {
			missing[pkg.Address] = []string{m.H1}
		}
	}
	if len(missing) > 0 && !p.flags.readonly {
		if amended, err := lockfile.Parse(p.lock.With(missing)); err == nil && lockfile.Write(p.dir.path, amended.Text) == nil {
			p.lock = amended
		}
	}
	testsConstrain := sync.OnceValue(func() bool { return requires.TestsConstrain(p.dir.path, p.flags.testDir) })
	for pkg, m := range ready {
		if verdict := p.lock.Check(pkg, m); verdict == lockfile.Files && p.maySkip(pkg, m, needs, testsConstrain) {
			p.skipped[pkg.Address] = pkg
		} else {
			p.place(pkg, verdict)
		}
	}
}

// likelyKept reports whether the CLI looks set to install a locked package from the cache.
func (p *pass) likelyKept(pkg provider.Package, needs func() requires.Needs) bool {
	if info, err := os.Lstat(p.dir.installed(pkg)); !p.expects(pkg.Address) || err == nil && info.IsDir() {
		return false
	}
	if provider.IsPublic(pkg.Host) && pkg.Host != p.cli.DefaultHost() {
		if _, named := needs()[pkg.Address]; !named {
			return false // the other CLI made this entry
		}
	}
	if !p.flags.upgrade {
		return true
	}
	newest, ok := p.guess(wish{addr: pkg.Address, needs: needs()})
	return ok && newest == pkg
}

func (p *pass) place(pkg provider.Package, verdict lockfile.Verdict) {
	switch verdict {
	case lockfile.Files:
		p.vouched = append(p.vouched, pkg)
	case lockfile.ArchiveOnly:
		archive := filepath.Join(cacheapi.PackageDir(p.dir.store, pkg), cacheapi.ArchiveFile)
		name := fmt.Sprintf("terraform-provider-%s_%s_%s.zip", pkg.Type, pkg.Version, pkg.Platform)
		if symlink(archive, filepath.Join(p.view(), pkg.Address.String(), name)) == nil {
			p.setPlace(pkg, packed, true)
		}
	case lockfile.Unchecked, lockfile.Mismatch:
	}
}

// survey reserves places in the view, just before the CLI reads it, and starts the likely downloads.
func (p *pass) survey() error {
	_ = os.Remove(p.configFile)            // it has been read, and a kill must not leave its tokens behind
	lock, err := lockfile.Read(p.dir.path) // -from-module may have brought one
	if err != nil {
		return err
	}
	if p.original.Text == nil {
		p.original = lock
	}
	p.lock = lock
	// The CLI hashes a package that it finds installed once, and one from a mirror up to three times.
	// Linked any sooner, it would also be hashed for the backend.
	p.needed = p.needs()
	for _, pkg := range p.vouched {
		_, absent := os.Lstat(p.dir.installed(pkg))
		if absent != nil && p.renews(pkg.Address) {
			continue
		}
		if p.reserve(pkg) == nil && p.dir.link(pkg) == nil {
			p.setPlace(pkg, linked, absent != nil)
		}
	}
	addrs := slices.Concat(slices.Collect(maps.Keys(p.needed)), slices.Collect(maps.Keys(lock.Entries)), slices.Collect(maps.Keys(p.chosen)))
	var all sync.WaitGroup
	for i, addr := range addrs {
		if slices.Index(addrs, addr) == i {
			all.Go(func() { p.anticipate(addr) })
		}
	}
	all.Wait()
	return nil
}

// renews reports whether a plain init would write new constraints into a provider's entry. It does that only for
// a package that it installs itself, and only when another provider makes it write the file.
func (p *pass) renews(addr provider.Address) bool {
	return !sameConstraints(p.lock.Entries[addr].Constraints, p.needed[addr]) &&
		slices.ContainsFunc(slices.Collect(maps.Keys(p.needed)), func(other provider.Address) bool { return p.lock.Entries[other].Version == "" })
}

// anticipate reserves only versions that the registry lists, since the CLI counts the view's as available.
func (p *pass) anticipate(addr provider.Address) {
	if chosen, ok := p.chosenBefore(addr); ok {
		_ = p.reserve(chosen)
		return
	}
	if _, skipped := p.skipped[addr]; skipped || !p.serves(addr) || p.settled(addr) != "" {
		return
	}
	pkg, ok := p.guess(p.wishFor(addr))
	if !ok {
		return
	}
	_, needed := p.needed[addr]
	if _, absent := os.Lstat(p.dir.installed(pkg)); p.reserve(pkg) == nil && needed && absent != nil && p.expects(addr) {
		p.background.Go(func() { _, _ = p.obtain(pkg) }) // Terraform would ask for one at a time
	}
}

func (p *pass) wishFor(addr provider.Address) wish {
	return wish{addr, p.needed, p.lockedVersion(addr)}
}

// lockedVersion returns the version to which the CLI is held, if any.
func (p *pass) lockedVersion(addr provider.Address) string {
	if p.flags.upgrade {
		return ""
	}
	entry, ok := p.lock.Entries[addr]
	if !ok && addr.Host == provider.TofuHost && addr.Namespace == "hashicorp" && p.cli.Tofu {
		addr.Host = provider.TerraformHost // OpenTofu carries Terraform's selections over
		entry = p.lock.Entries[addr]
	}
	return entry.Version
}

// settled returns a provider's locked version if that is already in place, and no list is needed.
func (p *pass) settled(addr provider.Address) string {
	pkg := p.lock.Selected(addr)
	if at := p.placeOf(pkg); p.flags.upgrade || at != linked && at != packed {
		return ""
	}
	return pkg.Version
}

func (p *pass) reserve(pkg provider.Package) error {
	if p.placeOf(pkg) != nowhere {
		return nil
	}
	err := os.MkdirAll(filepath.Join(p.view(), pkg.Path()), 0o700)
	if err == nil {
		p.setPlace(pkg, reserved, false)
	}
	return err
}

func (s *session) chosenBefore(addr provider.Address) (provider.Package, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pkg, ok := s.chosen[addr]
	return pkg, ok
}
