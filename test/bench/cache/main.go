// Command cache measures init with the real AWS provider through tfgate's cache, side by side with what
// pods do without it. It prints each ratio beside its target, and exits with 1 on a miss.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"text/tabwriter"
)

func main() {
	rounds := flag.Int("rounds", 5, "runs of each warm set-up")
	slowRounds := flag.Int("slow-rounds", 3, "runs of each set-up that downloads")
	podRounds := flag.Int("pod-rounds", 3, "runs of each kind of pod that can be repeated")
	only := flag.String("only", "", "measure only `init`, pods, or the cold fill among the inits: fill")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var (
		r   report
		err error
	)
	switch *only {
	case "", "init":
		err = measureInits(ctx, &r, max(*rounds, 1), max(*slowRounds, 1))
	case "fill":
		err = measureFills(ctx, &r, max(*slowRounds, 1))
	case "pods":
	default:
		err = fmt.Errorf("-only is %q; use init, fill or pods", *only)
	}
	if (*only == "" || *only == "pods") && err == nil {
		err = measurePods(ctx, max(*podRounds, 1))
	}
	stop()
	if met := r.print(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	} else if !met {
		os.Exit(1)
	}
}

// A report holds the figures that have a target.
type report []figure

type figure struct {
	name, unit    string
	value, target float64
	atLeast       bool
	unmeasured    string // why there is no value
}

func (r *report) atLeast(name string, ratio, target float64) {
	*r = append(*r, figure{name: name, unit: "x", value: ratio, target: target, atLeast: true})
}

func (r *report) atMost(name string, value, target float64, unit string) {
	*r = append(*r, figure{name: name, unit: unit, value: value, target: target})
}

func (r report) print() (met bool) {
	table := newTable()
	defer table.Flush()
	met = true
	for _, f := range r {
		if f.unmeasured != "" {
			fmt.Fprintf(table, "%s\t\t\tNOT MEASURED: %s\n", f.name, f.unmeasured)
			continue
		}
		relation, ok, verdict := "at most", f.value <= f.target, "ok"
		if f.atLeast {
			relation, ok = "at least", f.value >= f.target
		}
		if !ok {
			verdict, met = "MISS", false
		}
		fmt.Fprintf(table, "%s\t%.2f%s\t%s %v%[3]s\t%[6]s\n", f.name, f.value, f.unit, relation, f.target, verdict)
	}
	return met
}

func newTable() *tabwriter.Writer {
	fmt.Println()
	return tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
