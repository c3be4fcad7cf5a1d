package rules

// skippedProvisioner reports destroy provisioners that won't run when their resource is replaced.
func skippedProvisioner(c *Check) {
	for _, b := range c.blocks {
		if !b.Block("lifecycle").Attr("create_before_destroy").Is(true) {
			continue
		}
		for p := range b.All("provisioner") {
			if atDestroy(p) {
				c.fail(p.Range, "create_before_destroy skips this destroy provisioner when "+b.Address()+" is replaced", "move it to a terraform_data resource")
			}
		}
	}
}
