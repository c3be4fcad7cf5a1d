package engine

import "github.com/tfgate/tfgate/policy/internal/settings"

// BarsCode reports whether the policy denies either way in which a module runs a program of its author's.
func (p *Policy) BarsCode() bool {
	return p.weights["provisioner"].Action == settings.Deny || p.weights["external-program"].Action == settings.Deny
}
