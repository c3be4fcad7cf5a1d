package rules

import (
	"github.com/tfgate/tfgate/policy/internal/finding"
	"github.com/tfgate/tfgate/policy/internal/settings"
)

// allowedResources holds each resource's type against the policy's list, whatever its count.
func allowedResources(c *Check) {
	list := c.Spec.Resources
	if list.Empty() {
		return
	}
	for _, b := range c.blocks {
		if !b.IsResource() {
			continue
		}
		kind := b.ResourceType()
		if verdict := list.Judge(func(pattern string) bool { return settings.Match(pattern, kind) }); verdict != settings.Admitted {
			message, remedy := refusal(c, verdict, kind, list)
			// A destroy builds nothing, but it still reads data sources and opens ephemeral resources.
			c.add(finding.Problem{At: b.Range, Message: message, Remedy: remedy, Runs: b.Type != "resource"})
		}
	}
}
