package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tfgate/tfgate/policy/internal/finding"
	"github.com/tfgate/tfgate/policy/internal/source"
)

// invalidBackend denies a backend that doesn't exist, and variables in one where the engine has no such thing.
// A called module's backend is ignored, as it is by the CLIs.
func invalidBackend(c *Check) {
	b := c.Root.Backend
	if b == nil {
		return
	}
	if b.Type == "backend" {
		known := strings.Fields("local remote azurerm consul cos gcs http inmem kubernetes oss pg s3")
		if c.Input.Engine != source.Tofu {
			known = append(known, "oci")
		}
		if !slices.Contains(known, b.Name()) {
			c.fail(b.Range, fmt.Sprintf("%q is not a backend", b.Name()), finding.Suggest(b.Name(), slices.Values(known), "choose one of "+strings.Join(known, ", ")))
		}
	}
	for _, s := range c.Root.Sites {
		if s.Top == b && c.terraformOnly() {
			c.fail(s.Expr.Range(), "Terraform allows no variables or functions in a backend", "pass the value with -backend-config")
		}
	}
}
