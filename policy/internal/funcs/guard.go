package funcs

import (
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfgate/tfgate/policy/internal/limit"
)

// TextUnit is how many bytes of text count as one element of a value.
const TextUnit = 16

// plenty is past every limit, and small enough to multiply by itself.
const plenty = 1 << 30

// addCosts adds what the evaluator must know before it calls a library function whose cost isn't linear.
func addCosts(all map[string]*Func) {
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
}

// addScreens leaves unknown what a library function could not work out safely.
func addScreens(all map[string]*Func) {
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
