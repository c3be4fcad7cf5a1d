package spec

import (
	"github.com/tfgate/tfgate/inject/internal/hook"
	"github.com/tfgate/tfgate/inject/internal/problem"
)

// Settings are the three things that a pod, a profile or the platform can ask for.
type Settings struct {
	Volumes   Volumes     `json:"volumes"`
	Hooks     []hook.Spec `json:"hooks"`
	Providers Providers   `json:"providers"`
}

// Validate checks settings from the platform's configuration, which may use any type of volume.
func (s *Settings) Validate(path string) problem.List {
	problems := s.Volumes.validate(path+".volumes", VolumeTypes)
	problems.Add(hook.Validate(path+".hooks", s.Hooks))
	problems.Add(s.Providers.validate(path + ".providers"))
	return problems
}

// Providers say where an executor's providers come from.
type Providers struct {
	Cache *bool           `json:"cache"`
	Share share           `json:"share"`
	Local []localProvider `json:"local"`
}

// share is written as a boolean or as a list of provider addresses.
type share struct {
	all  bool
	some []string
}

// Variant implements decode.Union.
func (s *share) Variant(list bool) any {
	if list {
		return &s.some
	}
	return &s.all
}

type localProvider struct {
	Source  string `json:"source"`
	Version string `json:"version"`
	Path    string `json:"path"`
}

func (p *Providers) validate(path string) problem.List {
	var problems problem.List
	if p.Share.all || len(p.Share.some) > 0 {
		problems.Warnf(path+".share", "this release shares no provider processes; the CLI starts its own, with the same result")
	}
	if len(p.Local) > 0 {
		problems.Errorf(path+".local", "this release installs no local providers; mount the provider with %s, "+
			"and name it in a filesystem_mirror of your CLI configuration", KeyVolumes)
	}
	return problems
}
