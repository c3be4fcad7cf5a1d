package funcs

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// alignCIDR makes up for the differences between the library's functions on addresses and the CLIs'.
func alignCIDR(all map[string]*Func) {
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
