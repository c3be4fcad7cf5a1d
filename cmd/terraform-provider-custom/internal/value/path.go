package value

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"golang.org/x/text/unicode/norm"
)

// A Path leads into a value, as in spec.disks[*].size or labels["a.b/c"].
type Path []Step

// A Step is a member's name, an item's index, or all of either.
type Step struct {
	kind  stepKind
	Name  string
	index int
}

type stepKind int

const (
	memberStep stepKind = iota
	itemStep
	everyStep
)

var stepSyntax = regexp.MustCompile(`^(?:\.([\pL\pN_-]+)|\[("(?:[^"\\]|\\.)*")\]|\[(\d{1,9})\]|\[\*\]|\.\*)`)

// ParsePath reads a path, which starts with a name.
func ParsePath(text string) (Path, error) {
	var path Path
	for rest := "." + text; rest != ""; {
		match := stepSyntax.FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf(`%q is not a path from %q on; use .name, ["name"], [0] or [*]`, text, rest)
		}
		step := Step{kind: everyStep}
		switch {
		case match[1] != "":
			step = Step{kind: memberStep, Name: match[1]}
		case match[2] != "":
			name, err := strconv.Unquote(match[2])
			if err != nil {
				return nil, fmt.Errorf("%q has a bad escape in %s", text, match[2])
			}
			step = Step{kind: memberStep, Name: norm.NFC.String(name)}
		case match[3] != "":
			step.kind = itemStep
			step.index, _ = strconv.Atoi(match[3]) // nine digits fit
		}
		path, rest = append(path, step), rest[len(match[0]):]
	}
	return path, nil
}

// Changed reports whether what the path leads to differs, or may. A null is the same as nothing.
func (p Path) Changed(before, after tftypes.Value) bool {
	return !comparison{nullIsAbsent: true}.same(p.find(before), p.find(after))
}

// Finds reports whether the path leads to anything in v, or may.
func (p Path) Finds(v tftypes.Value) bool { return !p.find(v).IsNull() }

func (p Path) find(v tftypes.Value) tftypes.Value {
	if len(p) == 0 || !present(v) {
		return v
	}
	step, rest := p[0], p[1:]
	members, isObject := Members(v)
	items, _ := Items(v)
	switch {
	case step.kind == memberStep:
		return rest.find(members.Get(step.Name))
	case step.kind == itemStep && isSet(v) && !v.IsFullyKnown(): // its order is not known either
		return Unknown
	case step.kind == itemStep && step.index < len(items):
		return rest.find(items[step.index])
	case step.kind == itemStep:
		return Null
	case isObject:
		return rest.findInMembers(members)
	}
	return rest.findInItems(items, isSet(v))
}

func (p Path) findInMembers(members Map) tftypes.Value {
	found := Map{}
	for name, member := range members {
		if v := p.find(member); !v.IsNull() {
			found[name] = v
		}
	}
	if len(found) == 0 {
		return Null
	}
	return found.Object()
}

// findInItems passes over the items in which the path finds nothing.
func (p Path) findInItems(items []tftypes.Value, unordered bool) tftypes.Value {
	var found []tftypes.Value
	for _, item := range items {
		found = append(found, p.find(item))
	}
	switch found = slices.DeleteFunc(found, tftypes.Value.IsNull); {
	case len(found) == 0:
		return Null
	case unordered && allOf(found[0].Type(), found):
		return tftypes.NewValue(tftypes.Set{ElementType: found[0].Type()}, found)
	}
	return tuple(found)
}
