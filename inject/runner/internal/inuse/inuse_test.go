package inuse

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestWords(t *testing.T) {
	for _, text := range []string{
		`resource "a_b" "x" {}`, "resource a_b x {}", "\ufeffmoved{\r\nfrom=module.m[\"k\"].a_b.x}", `{"resource":{"a_b":{}}}`,
		`resource "a\u005fb" "x" {}`, `resource "\U00000061_b" "x" {}`, `{"import":{"to":"\na_b.x"}}`, `{"import":{"to":"\u0020a_b.x"}}`,
	} {
		if s := (Set{}); s.AddText([]byte(text)) != nil || !s["a_b"] {
			t.Errorf("%q gave %v", text, slices.Sorted(maps.Keys(s)))
		}
	}
}

const state = `{"version": 4, "outputs": {"o": {"type": "string"}},
	"resources": [{"instances": [{"attributes": {"type": "inner"}}], "type": "a_b"}, {"Type": "c\u005fd"}]}`

func TestStates(t *testing.T) {
	s := Set{}
	if err := s.AddState(strings.NewReader(state)); err != nil || !maps.Equal(s, Set{"a_b": true, "c_d": true}) {
		t.Errorf("got %v, %v", s, err)
	}
	for text, certain := range map[string]bool{
		"": true, "\n": true, `{"version": 4, "resources": null}`: true,
		`{"version": 3, "modules": [{"resources": {"a_b.x": {"type": "a_b"}}}]}`: false,
		`{"serial": 1, "encrypted_data": "x", "encryption_version": "v0"}`:       false,
		`{"version": 5, "resources": []}`:                                        false,
		state[:len(state)-2]:                                                     false, "Warning: x\n" + state: false,
	} {
		if err := (Set{}).AddState(strings.NewReader(text)); (err == nil) != certain {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

// The CLIs read a state with encoding/json, so no type that it finds may be missed.
func FuzzState(f *testing.F) {
	f.Add(state)
	f.Fuzz(func(t *testing.T, text string) {
		var want struct{ Resources []struct{ Type string } }
		s := Set{}
		_ = Set{}.AddText([]byte(text))
		if s.AddState(strings.NewReader(text)) != nil || json.Unmarshal([]byte(text), &want) != nil {
			return
		}
		for _, r := range want.Resources {
			if r.Type != "" && !s[r.Type] {
				t.Errorf("missed %q", r.Type)
			}
		}
	})
}
