package main

import "runtime/debug"

// collectLess is for a command that is short and makes much garbage. The limit holds the costliest input of check, and
// the largest scan of drift, to what docs/performance.md says.
func collectLess() {
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(160 << 20)
}
