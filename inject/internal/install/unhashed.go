package install

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/apparentlymart/go-versions/versions/constraints"
	"golang.org/x/mod/sumdb/dirhash"

	"github.com/tfgate/tfgate/inject/internal/lockfile"
	"github.com/tfgate/tfgate/inject/internal/provider"
	"github.com/tfgate/tfgate/inject/internal/requires"
)

// A shared provider gets through init unhashed in one of two ways.
//
// One that is locked is skipped: the CLI is told that it is running already, and so leaves its entry alone. The runner
// checks the entry, and runs init again without that if the CLI might have done anything else with it.
//
// For one that is not locked, the CLI must choose the version and write the entry. It is handed a decoy of a few
// bytes, and the decoy's hash is then replaced with the one that the store took when it published the package.

// maySkip reports whether a locked package looks set to be kept as it is.
func (p *pass) maySkip(pkg provider.Package, m provider.Manifest, needs func() requires.Needs, testsConstrain func() bool) bool {
	_, doubted := p.chosenBefore(pkg.Address)
	return p.shares(pkg.Address) && !doubted && !p.flags.upgrade && meets(pkg, needs()) && !testsConstrain() && p.sealed(pkg, m) == nil
}

// linkSkipped does what the CLI left out, now that the modules are in place.
func (p *pass) linkSkipped(lock *lockfile.File) error {
	if len(p.skipped) == 0 {
		return nil
	}
	survey, rewritten := p.scan(), !bytes.Equal(lock.Text, p.lock.Text)
	for addr, pkg := range p.skipped {
		entry, kept := lock.Entries[addr]
		var doubt string
		switch {
		case !kept: // nothing needs it any more
			continue
		case survey.Doubt != nil:
			doubt = "its version must be checked, and " + survey.Doubt.Error()
		case entry.Version != pkg.Version || !meets(pkg, survey.Needs):
			doubt = "a module rules that version out"
		case rewritten && !sameConstraints(entry.Constraints, survey.Needs[addr]):
			doubt = "its constraints in " + lockfile.Name + " are out of date"
		}
		if doubt != "" && !p.repeat(pkg, doubt) {
			return fmt.Errorf("%v can't be shared, since %s; turn share off", pkg, doubt)
		} else if doubt == "" {
			_, absent := os.Lstat(p.dir.installed(pkg))
			if err := p.dir.link(pkg); err != nil {
				return err
			}
			p.setPlace(pkg, linked, absent != nil)
		}
	}
	return nil
}

func meets(pkg provider.Package, needs requires.Needs) bool {
	return provider.List{Releases: []provider.Release{{Version: pkg.Version}}}.Newest(needs[pkg.Address]) != ""
}

func sameConstraints(written string, needed constraints.IntersectionSpec) bool {
	set := func(spec constraints.IntersectionSpec) map[constraints.SelectionSpec]bool {
		all := map[constraints.SelectionSpec]bool{}
		for _, s := range spec {
			s.Boundary = s.Boundary.ConstrainToZero()
			all[s] = true
		}
		return all
	}
	spec, _ := provider.ParseConstraint(written) // the CLI has read it
	return maps.Equal(set(spec), set(needed))
}

func decoyFile(pkg provider.Package) (name, content string) {
	return "terraform-provider-" + pkg.Type, "tfgate stands this in for " + pkg.Path() + " during init\n"
}

// decoyHash returns the h1 hash of a package's decoy.
func decoyHash(pkg provider.Package) string {
	name, content := decoyFile(pkg)
	open := func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil }
	hash, _ := dirhash.Hash1([]string{name}, open) // from memory, and a provider's type has no line break
	return hash
}

// placeDecoy fills a package's reserved place with its decoy, and reports whether it did.
func (p *pass) placeDecoy(pkg provider.Package, m provider.Manifest) bool {
	if !p.shares(pkg.Address) || p.flags.readonly || p.pluginCache != "" || p.placeOf(pkg) != reserved || p.sealed(pkg, m) != nil {
		return false
	}
	name, content := decoyFile(pkg)
	if os.WriteFile(filepath.Join(p.view(), pkg.Path(), name), []byte(content), 0o700) != nil {
		return false
	}
	p.setPlace(pkg, viewed, true)
	return true
}

// replaceDecoys gives the lock file the real hashes. It also comes before init, in case the last one was killed just then.
func (s *session) replaceDecoys() error {
	lock, err := lockfile.Read(s.dir.path)
	if err != nil {
		return nil //nolint:nilerr // the CLI wrote no such file, and whoever reads it next says what is wrong
	}
	text := lock.Text
	for addr := range lock.Entries {
		pkg := lock.Selected(addr)
		if decoy := []byte(decoyHash(pkg)); bytes.Contains(text, decoy) && s.serves(addr) {
			r, err := s.obtain(pkg)
			if err != nil {
				return fmt.Errorf("%s has no hash yet for %v, and the cache can't supply it (%w); remove its entry", lockfile.Name, pkg, err)
			}
			text = bytes.ReplaceAll(text, decoy, []byte(r.Manifest.H1))
		}
	}
	if bytes.Equal(text, lock.Text) {
		return nil
	}
	return lockfile.Write(s.dir.path, text)
}
