package funcs

import (
	"context"
	"net/netip"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfgate/tfgate/policy/internal/limit"
	"github.com/tfgate/tfgate/policy/internal/source"
)

// TextUnit is how many bytes of text count as one element of a value.
const TextUnit = 16

// plenty is past every limit, and small enough to multiply by itself.
const plenty = 1 << 30

// guard adds what the evaluator must know before it calls a library function whose cost isn't linear.
func guard(all map[string]*Func) {
	for _, name := range []string{"concat", "setproduct", "setunion", "setintersection", "setsubtract"} {
		all[name].Unifies = true
	}
	for name, weight := range map[string]int{
		"jsonencode": 30, "yamlencode": 60, "jsondecode": 100, "yamldecode": 200, "csvdecode": 60,
		"format": 20, "formatlist": 30, "formatdate": 30, "substr": 20, "strrev": 20, "sort": 10, "merge": 8, "flatten": 8,
		"setunion": 20, "setintersection": 20, "setsubtract": 20,
	} {
		all[name].Weight = weight
	}
	all["setproduct"].Grows = func(args []cty.Value) int {
		n := len(args) + 1
		for _, arg := range args {
			n = min(plenty, n*count(arg))
		}
		return n
	}
	all["setproduct"].Work = func(args []cty.Value) int {
		if slices.ContainsFunc(args, func(arg cty.Value) bool { return arg.Type().IsSetType() }) { // it makes a set, to be sorted
			return 400 * all["setproduct"].Grows(args)
		}
		return 30 * all["setproduct"].Grows(args)
	}
	all["indent"].Grows = func(args []cty.Value) int {
		if !args[0].IsKnown() || args[0].IsNull() {
			return 0
		}
		spaces, _ := args[0].AsBigFloat().Int64()
		return int(max(0, min(spaces, plenty))) * (1 + strings.Count(str(args[1]), "\n")) / TextUnit
	}
	all["join"].Grows = func(args []cty.Value) int {
		n := 0
		for _, list := range args[1:] {
			n += count(list)
		}
		return n * len(str(args[0])) / TextUnit
	}
	all["split"].Grows = func(args []cty.Value) int { return strings.Count(str(args[1]), str(args[0])) }
	all["csvdecode"].Grows = func(args []cty.Value) int {
		return strings.Count(str(args[0]), ",") + strings.Count(str(args[0]), "\n")
	}
	all["trim"].Work = func(args []cty.Value) int { return len(str(args[0])) * len(str(args[1])) / 256 }
	all["range"].Work = func([]cty.Value) int { return 100 }
	all["regex"].Work = func(args []cty.Value) int { return regexpWork(str(args[0]), str(args[1])) }
	all["regexall"].Work = func(args []cty.Value) int { return everyMatchWork(str(args[0]), str(args[1])) }
	all["jsondecode"].Decodes, all["yamldecode"].Decodes, all["csvdecode"].Decodes = true, true, true
	all["format"].Grows, all["formatlist"].Grows = formatGrows, formatGrows
	all["element"].Shallow, all["element"].Call = true, element

	screen(all["regexall"], func(args []cty.Value) (bool, error) {
		return rescanWork(str(args[0]), str(args[1])) <= mostRescanWork, nil
	})
	screen(all["format"], screenFormat)
	screen(all["formatlist"], screenFormat)
	screen(all["yamldecode"], func(args []cty.Value) (bool, error) { return plainYAML(str(args[0])), nil })
	screen(all["jsondecode"], func(args []cty.Value) (bool, error) { return plainJSON(str(args[0])), nil })
	screen(all["parseint"], func(args []cty.Value) (bool, error) {
		if len(str(args[0])) > limit.NumberDigits.Max() {
			return false, ErrNumber
		}
		return true, nil
	})
	// The library is stricter than the CLIs about leading zeros and long IPv6 extensions, so those refusals prove nothing.
	for _, name := range []string{"cidrhost", "cidrnetmask", "cidrsubnet", "cidrsubnets"} {
		call := all[name].Call
		all[name].Call = func(args []cty.Value) (cty.Value, error) {
			v, err := call(args)
			if err != nil && (strings.Contains(str(args[0]), ":") || hasLeadingZero(str(args[0]))) {
				return cty.DynamicVal, nil
			}
			return v, err
		}
	}
	// The CLIs refuse IPv6 here, which validations use to tell the two kinds of address apart.
	screen(all["cidrnetmask"], func(args []cty.Value) (bool, error) {
		if prefix, err := netip.ParsePrefix(str(args[0])); err == nil && prefix.Addr().Is6() && !prefix.Addr().Is4In6() {
			return false, errArguments
		}
		return true, nil
	})
}

func hasLeadingZero(address string) bool {
	numbers := strings.FieldsFunc(address, func(r rune) bool { return r == '.' || r == '/' })
	return slices.ContainsFunc(numbers, func(n string) bool { return len(n) > 1 && n[0] == '0' })
}

// screen leaves a function's result unknown unless safe admits its arguments.
func screen(f *Func, safe func([]cty.Value) (bool, error)) {
	call := f.Call
	f.Call = func(args []cty.Value) (cty.Value, error) {
		if ok, err := safe(args); !ok {
			return cty.DynamicVal, err
		}
		return call(args)
	}
}

// str returns a known string, or else "".
func str(v cty.Value) string {
	if v.Type() != cty.String || !v.IsKnown() || v.IsNull() {
		return ""
	}
	return v.AsString()
}

// count returns the length of a known collection, or else 0.
func count(v cty.Value) int {
	if !v.IsKnown() || v.IsNull() || !v.CanIterateElements() {
		return 0
	}
	return v.LengthInt()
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

// HugeNumber reports whether v is a string that would convert to a number over the limits.
func HugeNumber(v cty.Value) bool {
	s := strings.TrimLeft(str(v), "+-")
	rest := strings.TrimLeft(s, "0123456789.")
	if len(s)-len(rest) > limit.NumberDigits.Max() {
		return true
	}
	if rest == "" || rest == s || !strings.ContainsAny(rest[:1], "eEpP") {
		return false
	}
	exponent, _ := strconv.ParseInt(rest[1:], 10, 32) // out of range gives the nearest bound
	return max(exponent, -exponent) > int64(limit.NumberExponent.Max())
}

func lengthWork(args []cty.Value) int { return len(str(args[0])) / 2 }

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

// screenFormat keeps a string such as "1e999999" from being printed as a number.
func screenFormat(args []cty.Value) (bool, error) {
	numeric := func(verb string) bool { return strings.ContainsAny(verb, "bdoxXeEfgG") }
	huge := func(arg cty.Value) bool {
		return HugeNumber(arg) || count(arg) > 0 && slices.ContainsFunc(arg.AsValueSlice(), HugeNumber)
	}
	return !slices.ContainsFunc(args[1:], huge) || !slices.ContainsFunc(verbs(str(args[0])), numeric), nil
}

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

func element(args []cty.Value) (cty.Value, error) {
	list, at := args[0], args[1]
	if !list.IsKnown() || !at.IsKnown() {
		return cty.DynamicVal, nil
	}
	if at.IsNull() || count(list) == 0 || !list.Type().IsListType() && !list.Type().IsTupleType() || !at.AsBigFloat().IsInt() {
		return cty.NilVal, errArguments
	}
	i, _ := at.AsBigFloat().Int64()
	n := int64(count(list))
	return list.Index(cty.NumberIntVal((i%n + n) % n)), nil
}

// plainJSON reports whether a document is shallow enough to decode: the decoder reads it again at each level.
func plainJSON(document string) bool {
	const mostWork = 8 << 20
	if source.MeasureJSON([]byte(document), hcl.Range{}, limit.NewMeter(context.Background())) == nil {
		return false
	}
	return min(limit.Nesting.Max(), strings.Count(document, "[")+strings.Count(document, "{"))*len(document) < mostWork*TextUnit
}

// plainYAML reports whether a document is free of what makes decoding explode: many aliases, deep nesting, long numbers.
func plainYAML(document string) bool {
	const mostAliases, mostFlows = 8, 2_000
	aliases, indicators := 0, 0
	for word := range strings.FieldsFuncSeq(document, func(r rune) bool { return r <= ' ' || strings.ContainsRune("[]{},", r) }) {
		if len(word) > 1 && word[0] == '*' {
			aliases++
		}
		if indicators++; word != "-" && word != "?" && word != ":" {
			indicators = 0
		}
		if indicators > limit.Nesting.Max() || HugeNumber(cty.StringVal(word)) {
			return false
		}
	}
	return (aliases <= mostAliases || !strings.Contains(document, "&")) &&
		strings.Count(document, "[")+strings.Count(document, "{") <= mostFlows
}
