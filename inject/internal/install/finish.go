package install

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfgate/tfgate/inject/internal/cacheapi"
	"github.com/tfgate/tfgate/inject/internal/lockfile"
	"github.com/tfgate/tfgate/inject/internal/provider"
	"github.com/tfgate/tfgate/inject/internal/schema"
)

// finish follows a successful init. It checks the hashes that the CLI took, adds those that a download
// from the registry would have recorded, and says where each provider came from.
func (p *pass) finish() error {
	lock, err := lockfile.Read(p.dir.path)
	if err != nil {
		return err
	}
	if err := p.linkSkipped(lock); err != nil || p.again.Load() {
		return err
	}
	var lines []string
	more := map[provider.Address][]string{}
	for _, pkg := range slices.SortedFunc(maps.Keys(p.places), func(a, b provider.Package) int { return strings.Compare(a.Path(), b.Path()) }) {
		at := p.places[pkg]
		if at == reserved || lock.Entries[pkg.Address].Version != pkg.Version {
			continue
		}
		r, _ := p.obtain(pkg) // the answer that put it in its place
		switch {
		case at == packed:
			lines = append(lines, fmt.Sprintf("%s has no h1 hash of %v for %s and can't be changed, so the CLI will refuse to run it; add the hash with `%s providers lock -platform=%[3]s`",
				lockfile.Name, pkg, pkg.Platform, p.req.Engine))
		case lock.Check(pkg, r.Manifest) == lockfile.Mismatch:
			return p.mend(pkg)
		case p.original.Check(pkg, r.Manifest) == lockfile.ArchiveOnly:
			lines = append(lines, fmt.Sprintf("added the h1 hash of %v for %s to %s, whose zh hash its archive matches", pkg, pkg.Platform, lockfile.Name))
		}
		if p.fresh[pkg] {
			more[pkg.Address] = r.Manifest.Checksums
		}
		if p.req.SharesSchemas() && p.shares(pkg.Address) && p.sharedSchema(pkg, r.Manifest).Verdict(schema.Names(p.req.Env)) == "" {
			p.askForSchema(pkg)
		}
		lines = append(lines, describe(pkg, r))
	}
	if text := lock.With(more); !p.flags.readonly && !bytes.Equal(text, lock.Text) {
		if err := lockfile.Write(p.dir.path, text); err != nil {
			lines = append(lines, fmt.Sprintf("can't add other platforms' hashes to %s: %v", lockfile.Name, err))
		} else { // the CLI may just have warned that they are missing
			lines = append(lines, "added the registry's hashes for all platforms to "+lockfile.Name)
		}
	}
	for _, line := range lines {
		p.say("%s", line)
	}
	return nil
}

// mend deals with files that didn't hash for the CLI as they did when they were published.
func (p *pass) mend(pkg provider.Package) error {
	if _, err := p.ask(pkg, cacheapi.Verify); err != nil {
		p.packages.fail(pkg, fmt.Errorf("its copy is damaged, and can't be replaced: %w", err))
	}
	if p.repeat(pkg, "the cache's copy was damaged") {
		return nil
	}
	p.again.Store(true) // so that the lock file is put back
	return fmt.Errorf("the cache's copy of %v keeps changing; check the store's disk", pkg)
}

func describe(pkg provider.Package, r cacheapi.Result) string {
	outcome := "hit"
	if r.From != "" {
		outcome = fmt.Sprintf("miss, fetched %s from %s", megabytes(r.Manifest.ArchiveSize), r.From)
	}
	trust := map[provider.Trust]string{
		provider.Signed: "signature verified", provider.ExpiredKey: "signature verified, but its key has expired",
		provider.Unsigned: "unsigned", provider.Mirrored: "from the platform's mirror",
	}[r.Manifest.Trust]
	return fmt.Sprintf("%v came through the provider cache (%s; %s)", pkg, outcome, trust)
}
