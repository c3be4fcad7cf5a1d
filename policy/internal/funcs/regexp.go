package funcs

import (
	"regexp/syntax"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// programSize estimates how many instructions a pattern compiles to.
func programSize(pattern string) int {
	const longest = 16 << 10
	if len(pattern) > longest {
		return plenty
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return len(pattern)
	}
	var size func(*syntax.Regexp) int
	size = func(re *syntax.Regexp) int {
		n := 1 + len(re.Rune)/8
		for _, sub := range re.Sub {
			n += size(sub)
		}
		return min(plenty, n*max(1, re.Min, re.Max))
	}
	return len(pattern) + size(parsed)
}

func regexpWork(pattern, subject string) int {
	return programSize(pattern) * (8 + len(subject)/16)
}

// rescanWork allows for a search that reads to the end of the subject again after each match.
func rescanWork(pattern, subject string) int {
	if strings.ContainsAny(pattern, "*+{") && strings.ContainsAny(pattern, "|?") {
		return min(plenty, len(subject)*len(subject)/64) * len(pattern)
	}
	return 0
}

// mostRescanWork is where a search is left unknown. The estimate is a worst case, too rough to deny on.
const mostRescanWork = 200_000

func everyMatchWork(pattern, subject string) int {
	work := regexpWork(pattern, subject) + len(subject)*(1+strings.Count(pattern, "("))
	if rescan := rescanWork(pattern, subject); rescan <= mostRescanWork {
		work += rescan
	}
	return work
}

func replaceWork(args []cty.Value) int {
	if pattern, ok := slashed(str(args[1])); ok {
		return everyMatchWork(pattern, str(args[0]))
	}
	return 0
}

func replaceGrows(args []cty.Value) int {
	subject, search, with := str(args[0]), str(args[1]), str(args[2])
	matches := len(subject) + 1
	if _, ok := slashed(search); !ok {
		matches = strings.Count(subject, search)
	}
	return matches * len(with) / TextUnit
}
