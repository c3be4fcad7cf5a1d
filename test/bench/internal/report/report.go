// Package report prints a benchmark's figures beside their targets.
package report

import (
	"fmt"
	"os"
	"slices"
	"text/tabwriter"
)

// A Report holds the figures that have a target.
type Report []figure

type figure struct {
	name, unit    string
	value, target float64
	atLeast       bool
}

// AtLeast adds a ratio that must reach its target.
func (r *Report) AtLeast(name string, ratio, target float64) {
	*r = append(*r, figure{name: name, unit: "x", value: ratio, target: target, atLeast: true})
}

// AtMost adds a figure that must stay within its target.
func (r *Report) AtMost(name string, value, target float64, unit string) {
	*r = append(*r, figure{name: name, unit: unit, value: value, target: target})
}

// Exit prints the figures, and exits: with 2 if the benchmark failed with err, and with 1 on a miss.
func (r Report) Exit(err error) {
	table, code := Table(), 0
	for _, f := range r {
		relation, ok, verdict := "at most", f.value <= f.target, "ok"
		if f.atLeast {
			relation, ok = "at least", f.value >= f.target
		}
		if !ok {
			verdict, code = "MISS", 1
		}
		fmt.Fprintf(table, "%s\t%.2f%s\t%s %v%[3]s\t%[6]s\n", f.name, f.value, f.unit, relation, f.target, verdict)
	}
	table.Flush()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		code = 2
	}
	os.Exit(code)
}

// Table starts a table on stdout.
func Table() *tabwriter.Writer {
	fmt.Println()
	return tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
}

// Median returns the median of some values.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
