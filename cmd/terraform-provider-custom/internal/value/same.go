package value

import (
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Same reports whether a handler would find no difference between before and after. Types do not count,
// nor does order where after is a set. What is unknown may differ.
func Same(before, after tftypes.Value) bool { return comparison{}.same(before, after) }

type comparison struct {
	// nullIsAbsent makes {a = null} the same as {}.
	nullIsAbsent bool
}

func (c comparison) same(before, after tftypes.Value) bool {
	if !present(before) || !present(after) {
		return before.IsNull() && after.IsNull()
	}
	if old, ok := Members(before); ok {
		now, ok := Members(after)
		return ok && c.sameMembers(old, now)
	}
	if old, ok := Items(before); ok {
		now, ok := Items(after)
		if !ok || len(old) != len(now) {
			return false
		}
		return slices.EqualFunc(old, now, c.same) || isSet(after) && !slices.Contains(pair(old, now, c.same), -1)
	}
	if old, ok := number(before); ok {
		now, ok := number(after)
		return ok && (old.Cmp(now) == 0 || !old.IsInt() && !now.IsInt() && digits(old) == digits(now))
	}
	return before.Type().Equal(after.Type()) && before.Equal(after)
}

func (c comparison) sameMembers(old, now Map) bool {
	for name, v := range old {
		if _, kept := now[name]; !kept && !c.nullIsAbsent || !c.same(v, now.Get(name)) {
			return false
		}
	}
	for name, v := range now {
		if _, had := old[name]; !had && (!c.nullIsAbsent || !v.IsNull()) {
			return false
		}
	}
	return true
}

// pair gives each of old a partner of its own in now, as many as can have one. It returns the partners'
// indexes, and -1 for none. One item may suit several, so an earlier pair makes way where it can.
func pair(old, now []tftypes.Value, suits func(old, now tftypes.Value) bool) []int {
	partners, takenBy := slices.Repeat([]int{-1}, len(old)), slices.Repeat([]int{-1}, len(now))
	tried := make([]bool, len(now))
	var place func(i int) bool
	place = func(i int) bool {
		for _, free := range []bool{true, false} {
			for step := range now {
				j := (i + step) % len(now) // most often the order is the same
				if tried[j] || free != (takenBy[j] < 0) || !suits(old[i], now[j]) {
					continue
				}
				if tried[j] = true; free || place(takenBy[j]) {
					partners[i], takenBy[j] = j, i
					return true
				}
			}
		}
		return false
	}
	// Items that read the same are paired without a search, whatever their order.
	alike := map[string][]int{}
	for j, item := range now {
		key := digest(item)
		alike[key] = append(alike[key], j)
	}
	for i, item := range old {
		key := digest(item)
		if js := alike[key]; len(js) > 0 && suits(item, now[js[0]]) {
			partners[i], takenBy[js[0]], alike[key] = js[0], i, js[1:]
		}
	}
	for i := range old {
		if partners[i] < 0 {
			clear(tried)
			place(i)
		}
	}
	return partners
}

func digest(v tftypes.Value) string {
	texts := Texts(v)
	slices.Sort(texts)
	return strings.Join(texts, "\x00")
}
