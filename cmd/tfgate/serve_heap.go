package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// leastHeadroom is how much the server may allocate between two collections, however little it holds.
const leastHeadroom = 16 << 20

// collectLessOften stops a replica that holds a few megabytes from collecting after every few pods, which takes a tenth
// of its CPU. One that holds more than leastHeadroom collects as Go would, so its peak is no higher. GOGC turns this off.
func collectLessOften() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	const least = 4 << 20 // Go scales its smallest heap, of this size, by the percentage too
	debug.SetGCPercent(int(max(100, 100*leastHeadroom/max(live[0].Value.Uint64(), least))))
	// Again after the next collection, which frees this object. One with no pointer might share its place with others.
	runtime.AddCleanup(new(*byte), func(struct{}) { collectLessOften() }, struct{}{})
}
