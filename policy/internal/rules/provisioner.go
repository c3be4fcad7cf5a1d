package rules

import (
	"fmt"
)

// provisioner reports every provisioner, since each runs commands with the executor's credentials.
// One counts even if its resource has no instances: those in the state may still be destroyed.
func provisioner(c *Check) {
	for _, b := range c.blocks {
		for p := range b.All("provisioner") {
			c.fail(p.Range, fmt.Sprintf("%s has a %s provisioner, which runs outside any provider", b.Address(), p.Name()), "use a provider's resource instead")
		}
	}
}
