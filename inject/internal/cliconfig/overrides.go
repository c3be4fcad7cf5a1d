package cliconfig

import "slices"

// HasDevOverrides reports whether the CLI may run some provider from elsewhere than the working directory.
func (c *Config) HasDevOverrides() bool {
	return slices.ContainsFunc(c.methods, func(m method) bool { return m.kind == devOverrides })
}
