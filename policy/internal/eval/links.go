package eval

import (
	"path"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// A linkSearch follows a fileset pattern through the folders that it would list, in search of a link out of bounds.
type linkSearch struct {
	*Run
	at hcl.Range
	// steps match the folders on the way, one level each. A nil step matches any number of levels.
	steps []*regexp.Regexp
	seen  map[linkVisit]bool
}

type linkVisit struct {
	folder string
	step   int
}

// listsOutside reports whether glob, whose wildcards begin under start, lists a folder outside the modules and the mounts.
func (r *Run) listsOutside(start, glob string, at hcl.Range) bool {
	if r.Tree.InMemory() {
		return false
	}
	found, seen := r.strays[glob]
	if !seen && r.spend(blockCost*len(glob), at) {
		pattern := glob
		if start != "." {
			pattern = strings.TrimPrefix(glob[len(start):], "/")
		}
		s := linkSearch{r, at, folderSteps(pattern), map[linkVisit]bool{}}
		found = s.search(r.Tree.Real(start), 0)
		r.strays[glob] = found
	}
	return found
}

func folderSteps(pattern string) []*regexp.Regexp {
	var steps []*regexp.Regexp
	parts := strings.Split(pattern, "/")
	for i, part := range parts {
		if i == len(parts)-1 && !strings.Contains(part, "**") {
			break // it names files
		}
		step, err := regexp.Compile(globToRegexp(part))
		spansLevels := strings.Contains(part, "**") || strings.Count(part, "{") != strings.Count(part, "}")
		if err != nil || spansLevels {
			return append(steps, nil)
		}
		steps = append(steps, step)
	}
	return steps
}

func (s *linkSearch) search(folder string, step int) bool {
	if step == len(s.steps) || s.seen[linkVisit{folder, step}] {
		return false
	}
	s.seen[linkVisit{folder, step}] = true
	entries, _ := s.Tree.List(folder) // the CLI can't list it either
	if !s.spend(fileCost/2+2*len(entries), s.at) {
		return false
	}
	matcher, next := s.steps[step], step
	if matcher != nil {
		next++
	}
	for _, entry := range entries {
		if !entry.Folder && !entry.Link {
			continue
		}
		if matcher != nil && (!s.spend(len(matcher.String())*len(entry.Name)/64, s.at) || !matcher.MatchString(entry.Name)) {
			continue
		}
		name := path.Join(folder, entry.Name)
		if entry.Link {
			if !s.spend(fileCost, s.at) || !s.Tree.IsFolder(name) {
				continue
			}
			if p := s.place(name, s.at); !p.inModule {
				if !p.inMount {
					return true
				}
				continue
			}
			name = s.Tree.Real(name)
		}
		if s.search(name, next) {
			return true
		}
	}
	return false
}
