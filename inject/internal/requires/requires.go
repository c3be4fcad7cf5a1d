// Package requires guesses which providers a configuration needs, so that the cache can have them ready.
// The CLI alone decides: a wrong guess costs time, or at worst the use of an old list of versions. So nothing
// here is evaluated, and nothing is an error.
package requires

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apparentlymart/go-versions/versions/constraints"

	"github.com/tfgate/tfgate/inject/internal/provider"
)

const maxFileSize = 2 << 20

// Needs are providers with the constraints on them.
type Needs map[provider.Address]constraints.IntersectionSpec

// A Root is a root module, as one CLI reads it.
type Root struct {
	Dir, DataDir string
	DefaultHost  string
	Tofu         bool
}

// Scan reads the root module, and those of its descendants that are local or have been installed.
func (r Root) Scan() Needs {
	s := scan{Root: r, needs: Needs{}, installed: map[string]string{}, seen: map[string]bool{}}
	var manifest struct{ Modules []struct{ Key, Dir string } }
	_ = json.Unmarshal(readFile(filepath.Join(r.DataDir, "modules", "modules.json")), &manifest)
	for _, m := range manifest.Modules {
		if s.installed[m.Key] = m.Dir; !filepath.IsAbs(m.Dir) {
			s.installed[m.Key] = filepath.Join(r.Dir, m.Dir)
		}
	}
	s.module("", r.Dir)
	for key, dir := range s.installed {
		if strings.HasPrefix(key, "test.") { // modules that only test files call
			s.module(key+".", dir)
		}
	}
	return s.needs
}

type scan struct {
	Root
	needs     Needs
	installed map[string]string // folders by module key
	seen      map[string]bool
}

func (s *scan) module(prefix, dir string) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || s.seen[dir] {
		return
	}
	s.seen[dir] = true
	m := newModule()
	for _, name := range s.files(dir) {
		if text := readFile(filepath.Join(dir, name)); strings.HasSuffix(name, ".json") {
			walkJSON(text, m.visit)
		} else {
			walkNative(text, m.visit)
		}
	}
	for _, name := range m.users {
		source := m.sources[name]
		if source == "" && name != "terraform" { // which is built in
			source = name
		}
		addr, err := provider.ParseAddress(source, s.DefaultHost)
		if err != nil {
			continue
		}
		spec := s.needs[addr]
		for _, text := range slices.Concat(m.versions["required "+name], m.versions["provider "+name]) {
			more, _ := provider.ParseConstraint(text)
			spec = append(spec, more...)
		}
		delete(m.versions, "required "+name)
		delete(m.versions, "provider "+name)
		s.needs[addr] = spec
	}
	for name, source := range m.calls {
		if strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../") {
			s.module(prefix+name+".", filepath.Join(dir, source))
		} else if installed, ok := s.installed[prefix+name]; ok {
			s.module(prefix+name+".", installed)
		}
	}
}

// files returns a module's files, with override files last. For OpenTofu, x.tofu hides x.tf.
func (s *scan) files(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var primary, overrides []string
	for _, e := range entries {
		name := strings.TrimSuffix(e.Name(), ".json")
		ext := filepath.Ext(name)
		stem := strings.TrimSuffix(name, ext)
		twin := stem + ".tofu" + e.Name()[len(name):]
		switch {
		case strings.HasPrefix(name, "."), ext != ".tf" && (ext != ".tofu" || !s.Tofu):
		case s.Tofu && ext == ".tf" && slices.ContainsFunc(entries, func(other os.DirEntry) bool { return other.Name() == twin }):
		case stem == "override" || strings.HasSuffix(stem, "_override"):
			overrides = append(overrides, e.Name())
		default:
			primary = append(primary, e.Name())
		}
	}
	return append(primary, overrides...)
}

type module struct {
	sources  map[string]string   // by local name
	versions map[string][]string // by the block that gives them
	users    map[string]string   // the local name that each block uses
	calls    map[string]string   // sources by the name of the call
}

func newModule() module {
	return module{sources: map[string]string{}, versions: map[string][]string{}, users: map[string]string{}, calls: map[string]string{}}
}

func (m module) visit(path []string, value string) {
	if len(path) > 2 && path[0] == "check" {
		path = path[2:]
	}
	if len(path) < 2 {
		return
	}
	switch last := path[len(path)-1]; path[0] {
	case "terraform":
		if path[1] == "required_providers" && len(path) > 2 {
			m.required(path[2], path[3:], value)
		}
	case "provider":
		block := "provider " + path[1]
		if m.users[block] = path[1]; len(path) == 3 && last == "version" {
			m.versions[block] = append(m.versions[block], value)
		}
	case "resource", "data", "ephemeral":
		if len(path) == 4 && last == "provider" {
			m.users[strings.Join(path[:3], " ")], _, _ = strings.Cut(value, ".")
		} else if block := strings.Join(path, " "); len(path) == 3 && m.users[block] == "" {
			m.users[block], _, _ = strings.Cut(path[1], "_")
		}
	case "module":
		if len(path) == 3 && last == "source" {
			m.calls[path[1]] = value
		}
	}
}

func (m module) required(name string, rest []string, value string) {
	block := "required " + name
	switch {
	case len(rest) == 0: // an override replaces the whole entry; a string is its version
		m.users[block], m.sources[name], m.versions[block] = name, "", []string{value}
	case rest[0] == "source":
		m.sources[name] = value
	case rest[0] == "version":
		m.versions[block] = []string{value}
	}
}

func readFile(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil
	}
	text, _ := os.ReadFile(path)
	return text
}
