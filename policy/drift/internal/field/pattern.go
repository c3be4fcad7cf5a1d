package field

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A Pattern matches some fields, and all that is beneath them.
type Pattern []part

type part struct {
	// name is a member, a set's element or an index. Unless it was quoted, a * at its end stands for any text.
	name   string
	prefix bool
	keys   map[string]string
}

const quoted = `"(?:[^"\\]|\\.)*"`

var (
	nameSyntax    = regexp.MustCompile(`^[^\s.,\[\]"=]+`)
	bracketSyntax = regexp.MustCompile(`^\[((?:` + quoted + `|[^\]"])+)\]`)
	pairSyntax    = regexp.MustCompile(`^\s*(` + quoted + `|[^\s=,"]+)=(` + quoted + `|[^\s=,"]+)\s*(?:,|$)`)
	singleSyntax  = regexp.MustCompile(`^(?:` + quoted + `|[^\s=,"']+)$`)
)

// ParsePatterns reads paths that are separated by commas or white space.
func ParsePatterns(text string) ([]Pattern, error) {
	var patterns []Pattern
	for rest := text; ; {
		if rest = strings.TrimLeft(rest, ", \t\r\n"); rest == "" {
			return patterns, nil
		}
		pattern, after, err := parsePattern(strings.TrimPrefix(rest, "."))
		if err != nil {
			return nil, fmt.Errorf(`at character %d: %w; write a path such as spec.containers[name=web].image or metadata.labels["example.com/team"]`,
				len(text)-len(after)+1, err)
		}
		patterns, rest = append(patterns, pattern), after
	}
}

func parsePattern(text string) (pattern Pattern, rest string, err error) {
	if strings.HasPrefix(text, "/") {
		return nil, text, errors.New("names are joined with dots, not slashes")
	}
	for needName := !strings.HasPrefix(text, "["); ; {
		switch {
		case needName:
			name := nameSyntax.FindString(text)
			if name == "" {
				return nil, text, errors.New("a field's name is missing")
			}
			pattern, text, needName = append(pattern, named(name)), text[len(name):], false
		case text == "" || strings.ContainsRune(", \t\r\n", rune(text[0])):
			return pattern, text, nil
		case text[0] == '.':
			text, needName = text[1:], true
		default:
			match := bracketSyntax.FindStringSubmatch(text)
			if match == nil {
				return nil, text, errors.New("a dot or a closed [...] must come here")
			}
			p, ok := parseBracket(match[1])
			if !ok {
				return nil, text, errors.New(`[...] must hold *, an index, a "name" or key=value`)
			}
			pattern, text = append(pattern, p), text[len(match[0]):]
		}
	}
}

func named(name string) part {
	name, prefix := strings.CutSuffix(name, "*")
	return part{name: name, prefix: prefix}
}

func parseBracket(text string) (p part, ok bool) {
	if singleSyntax.MatchString(text) {
		if text[0] != '"' {
			return named(text), true
		}
		p.name, ok = unquote(text)
		return p, ok
	}
	p.keys = map[string]string{}
	for text != "" {
		match := pairSyntax.FindStringSubmatch(text)
		if match == nil {
			return p, false
		}
		name, nameOK := unquote(match[1])
		if p.keys[name], ok = unquote(match[2]); !ok || !nameOK {
			return p, false
		}
		text = text[len(match[0]):]
	}
	return p, true
}

func unquote(text string) (string, bool) {
	if text[0] != '"' {
		return text, true
	}
	err := json.Unmarshal([]byte(text), &text)
	return text, err == nil
}

// Covers reports whether the pattern matches the path, or a field around it.
func (p Pattern) Covers(path Path) bool {
	for _, step := range path {
		used := p.consume(step)
		if used == 0 {
			break
		}
		p = p[used:]
	}
	return len(p) == 0
}

// consume returns how many parts match a step. A name with dots in it may be written as several parts.
func (p Pattern) consume(s Step) int {
	if len(p) == 0 {
		return 0
	}
	if keys := p[0].keys; keys != nil {
		for name, value := range keys {
			if have, ok := s.Key[name]; !ok || bare(have) != value {
				return 0
			}
		}
		return 1
	}
	name := s.Name
	switch s.Kind {
	case Element:
		name = bare(s.Value)
	case Keyed, Position:
		name = strconv.Itoa(s.Index)
	}
	for i, part := range p {
		rest, ok := strings.CutPrefix(name, part.name)
		if !ok || part.keys != nil {
			return 0
		}
		if rest == "" || part.prefix {
			return i + 1
		}
		if name, ok = strings.CutPrefix(rest, "."); !ok {
			return 0
		}
	}
	return 0
}
