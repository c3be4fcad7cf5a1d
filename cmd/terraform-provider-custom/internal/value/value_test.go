package value

import (
	"bytes"
	"flag"
	"fmt"
	"math/big"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line comes later
	os.Exit(m.Run())
}

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

func decode(t failer, text string) tftypes.Value {
	t.Helper()
	v, err := new(Decoder).Decode([]byte(text))
	if err != nil {
		t.Fatalf("%s %v", text, err)
	}
	return v
}

func encode(t failer, v tftypes.Value) string {
	t.Helper()
	var out bytes.Buffer
	if err := Encode(jsontext.NewEncoder(&out), v); err != nil {
		t.Fatalf("%v: %v", v, err)
	}
	return strings.TrimSpace(out.String())
}

func set(items ...tftypes.Value) tftypes.Value {
	return tftypes.NewValue(tftypes.Set{ElementType: items[0].Type()}, items)
}

func TestPatchAndObserve(t *testing.T) {
	for _, c := range []struct{ known, seen, patched, observed string }{
		{`{"a":1,"b":2}`, `{"a":3}`, `{"a":3,"b":2}`, `{"a":3}`},
		{`{"a":1,"b":2}`, `{"a":1,"b":null}`, `{"a":1}`, `{"a":1}`},
		{`{"a":1}`, `{"a":1,"b":2,"c":null}`, `{"a":1,"b":2}`, `{"a":1}`},
		{`{"a":{"b":1,"c":2}}`, `{"a":{"b":5}}`, `{"a":{"b":5,"c":2}}`, `{"a":{"b":5}}`},
		{`{"a":null}`, `{"a":5}`, `{"a":5}`, `{"a":null}`},
		{`{"a":[],"b":{},"c":0}`, `{}`, `{"a":[],"b":{},"c":0}`, `{"a":[],"b":{}}`},
		{`[{"a":1,"b":2,"c":null}]`, `[{"a":1,"d":4}]`, `[{"a":1,"c":null,"d":4}]`, `[{"a":1,"c":null}]`},
		{`{"a":[],"b":{}}`, `{"a":null,"b":null}`, `{}`, `{"a":[],"b":{}}`},
		{`{"a":{"b":null,"c":{"d":[]}},"e":{"f":[null]}}`, `{}`, `{"a":{"b":null,"c":{"d":[]}},"e":{"f":[null]}}`, `{"a":{"b":null,"c":{"d":[]}}}`},
		{`[1,2]`, `[2,1,3]`, `[2,1,3]`, `[2,1,3]`},
		{`[1,2]`, `[]`, `[]`, `[]`},
		{`{"a":1}`, `{"a":"1"}`, `{"a":"1"}`, `{"a":"1"}`},
		{`{"a":{"b":1}}`, `{"a":[1]}`, `{"a":[1]}`, `{"a":[1]}`},
		{`null`, `{"a":1}`, `{"a":1}`, `null`},
		{`null`, `{}`, `null`, `null`},
		{`1`, `null`, `1`, `1`},
		{`100`, `1.0e2`, `100`, `100`},
		{`9007199254740993`, `9007199254740992`, `9007199254740992`, `9007199254740992`},
		{`0.33333333333333333333333`, `0.3333333333333333`, `0.33333333333333333333333`, `0.33333333333333333333333`},
		{`0.1`, `0.10000000000000001`, `0.1`, `0.1`},
		{`0.1`, `0.1000000000000001`, `0.1000000000000001`, `0.1000000000000001`},
		{`{"é":"é"}`, `{"e\u0301":"e\u0301"}`, `{"é":"é"}`, `{"é":"é"}`},
	} {
		known, seen := decode(t, c.known), decode(t, c.seen)
		if got := encode(t, Patch(known, seen)); got != c.patched {
			t.Errorf("Patch(%s, %s) = %s, want %s", c.known, c.seen, got, c.patched)
		}
		if got := encode(t, Observe(known, seen)); got != c.observed {
			t.Errorf("Observe(%s, %s) = %s, want %s", c.known, c.seen, got, c.observed)
		}
	}
}

func TestSetItemThatSuitsTwoMakesWay(t *testing.T) {
	kind := tftypes.Object{AttributeTypes: map[string]tftypes.Type{"port": tftypes.Number, "protocol": tftypes.String}}
	rule := func(protocol any) tftypes.Value {
		return tftypes.NewValue(kind, map[string]tftypes.Value{"port": decode(t, "53"), "protocol": tftypes.NewValue(tftypes.String, protocol)})
	}
	known := set(rule(nil), rule("UDP"))
	if got := Observe(known, decode(t, `[{"port":53,"protocol":"UDP"},{"port":53,"protocol":"TCP"}]`)); !got.Equal(known) {
		t.Errorf("drift where there is none: %v", got)
	}
}

// typed draws a value with the kinds of type that a configuration can have.
func typed(t *rapid.T, depth int) tftypes.Value {
	kinds := 5
	if depth > 0 {
		kinds = 10
	}
	var parts []tftypes.Value
	kind := rapid.IntRange(0, kinds-1).Draw(t, "kind")
	if kind >= 5 {
		for range rapid.IntRange(1, 3).Draw(t, "size") {
			part := typed(t, depth-1)
			if kind >= 7 && len(parts) > 0 && (!part.Type().Equal(parts[0].Type()) || slices.ContainsFunc(parts, part.Equal)) {
				continue
			}
			parts = append(parts, part)
		}
	}
	members := Map{}
	for i, part := range parts {
		members[fmt.Sprint("k", i)] = part
	}
	switch kind {
	case 0:
		return Null
	case 1:
		return tftypes.NewValue(tftypes.List{ElementType: tftypes.String}, nil)
	case 2:
		return String(rapid.StringMatching(`[a"\\\n😀]{0,2}`).Draw(t, "text"))
	case 3:
		return tftypes.NewValue(tftypes.Bool, rapid.Bool().Draw(t, "truth"))
	case 4:
		n := new(big.Float).SetPrec(precision).SetInt64(rapid.Int64().Draw(t, "number"))
		return tftypes.NewValue(tftypes.Number, n.Quo(n, big.NewFloat(float64(rapid.IntRange(1, 3).Draw(t, "divisor")))))
	case 5:
		return members.Object()
	case 6:
		return tuple(parts)
	case 7:
		return tftypes.NewValue(tftypes.List{ElementType: parts[0].Type()}, parts)
	case 8:
		return set(parts...)
	}
	return tftypes.NewValue(tftypes.Map{ElementType: parts[0].Type()}, map[string]tftypes.Value(members))
}

func TestAnEchoIsNoDrift(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := typed(t, 3)
		echo := decode(t, encode(t, v))
		if !Same(echo, v) || !Patch(v, echo).Equal(v) || !Observe(v, echo).Equal(v) {
			t.Fatalf("%v changed on its way through %s", v, encode(t, v))
		}
	})
}

func TestMergingSettles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		known, seen := typed(t, 3), decode(t, encode(t, typed(t, 3)))
		for _, merge := range []func(known, seen tftypes.Value) tftypes.Value{Patch, Observe} {
			once := merge(known, seen)
			if twice := merge(once, seen); !Same(once, twice) {
				t.Fatalf("%s, then %s", encode(t, once), encode(t, twice))
			}
		}
	})
}

func TestPathChanged(t *testing.T) {
	unknownAt := func(name string) tftypes.Value { return Map{name: Unknown, "b": decode(t, "1")}.Object() }
	for _, c := range []struct {
		path          string
		before, after tftypes.Value
		want          bool
	}{
		{"a.x", decode(t, `{"a":{"x":1}}`), unknownAt("a"), true},
		{"b", decode(t, `{"b":1}`), unknownAt("a"), false},
		{"a", decode(t, `{"a":{"x":null}}`), decode(t, `{"a":{}}`), false},
		{"a[2]", decode(t, `{"a":[1]}`), decode(t, `{"a":[1,2]}`), false},
		{"a[*].x", decode(t, `{"a":[{"x":1}]}`), decode(t, `{"a":[{"x":1},{"y":2}]}`), false},
		{"a[*].x", decode(t, `{"a":[{"x":1}]}`), decode(t, `{"a":[{"x":1},{"x":2}]}`), true},
		{"a[*].x", decode(t, `{"a":[{"x":2},{"x":1}]}`), Map{"a": set(decode(t, `{"x":1}`), decode(t, `{"x":2}`))}.Object(), false},
		{"a.*.x", decode(t, `{"a":{"k":{"x":1,"y":1}}}`), decode(t, `{"a":{"k":{"x":1,"y":2}}}`), false},
		{"a.*.x", decode(t, `{"a":{"k":{"x":1}}}`), decode(t, `{"a":{"k":{"x":2}}}`), true},
		{`a["\"."]`, decode(t, `{"a":{"\".":1}}`), decode(t, `{"a":{"\".":2}}`), true},
	} {
		path, err := ParsePath(c.path)
		if err != nil || path.Changed(c.before, c.after) != c.want {
			t.Errorf("%s from %v to %v: want %v; %v", c.path, c.before, c.after, c.want, err)
		}
	}
	for _, bad := range []string{"", "a.", "a..b", "a[", "a[-1]", "a[b]", `a["\q"]`, "a b", "[0]", "a[99999999999999999999]"} {
		if _, err := ParsePath(bad); err == nil {
			t.Errorf("%q passed as a path", bad)
		}
	}
}

func TestDecodeRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"1e999999999": "exponent", "1e-401": "exponent", "1e99999999999999999999": "exponent", strings.Repeat("9", 1001): "digits",
		strings.Repeat("[", 100_000):                 "nested",
		"[" + strings.Repeat("0,", MaxValues) + "0]": "limit",
		`{"é":1,"e\u0301":2}`:                        "once", "\"\xff\"": "UTF-8", "[1": "valid", "1 2": "valid", "": "valid",
	} {
		if _, err := new(Decoder).Decode([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(`{"a":[1.5e3,null,true,"\u00e9"],"":{}}`)
	f.Fuzz(func(t *testing.T, text string) {
		v, err := new(Decoder).Decode([]byte(text))
		if err != nil {
			return
		}
		// Written out in full, a number may pass the limit on digits.
		if again, err := new(Decoder).Decode([]byte(encode(t, v))); err == nil && !Same(v, again) {
			t.Errorf("%s became %s", encode(t, v), encode(t, again))
		}
	})
}

func FuzzParsePath(f *testing.F) {
	f.Add(`a["b"][*].c[0]`)
	f.Fuzz(func(t *testing.T, text string) {
		v := decode(t, `{"a":{"b":[{"c":[1]},null]}}`)
		if path, err := ParsePath(text); err == nil && (len(path) == 0 || path.Changed(v, v)) {
			t.Errorf("%q is empty, or finds a change in nothing", text)
		}
	})
}
