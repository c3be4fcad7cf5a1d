package funcs

import (
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// verbs returns the text of each verb in a format string, after its %.
func verbs(format string) []string {
	var found []string
	for {
		_, rest, ok := strings.Cut(format, "%")
		if !ok {
			return found
		}
		n := min(len(rest), 1+len(rest)-len(strings.TrimLeft(rest, "0123456789#+-. []")))
		found, format = append(found, rest[:n]), rest[n:]
	}
}

func formatGrows(args []cty.Value) int {
	rows, widest, all := 1, 0, 0
	for _, arg := range args[1:] {
		size := textSize(arg)
		rows, widest, all = max(rows, count(arg)), max(widest, size/max(1, count(arg))), max(all, size)
	}
	row, whole := len(str(args[0])), 0
	for _, verb := range verbs(str(args[0])) {
		row, whole = row+widest, min(plenty, whole+all)
		for digits := range strings.FieldsFuncSeq(verb, func(r rune) bool { return r < '0' || r > '9' }) {
			width, _ := strconv.ParseInt(digits, 10, 31) // out of range gives the nearest bound
			row = min(plenty, row+int(width))
		}
	}
	return max(min(plenty, row)*rows, whole) / TextUnit
}

// textSize estimates a value's length in print.
func textSize(v cty.Value) int {
	n := 8 + len(str(v))
	if count(v) > 0 {
		for key, element := range v.Elements() {
			n += len(str(key)) + textSize(element)
		}
	}
	return min(n, plenty)
}

// screenFormat keeps a string such as "1e999999" from being printed as a number.
func screenFormat(args []cty.Value) (bool, error) {
	numeric := func(verb string) bool { return strings.ContainsAny(verb, "bdoxXeEfgG") }
	huge := func(arg cty.Value) bool {
		return HugeNumber(arg) || count(arg) > 0 && slices.ContainsFunc(arg.AsValueSlice(), HugeNumber)
	}
	return !slices.ContainsFunc(args[1:], huge) || !slices.ContainsFunc(verbs(str(args[0])), numeric), nil
}
