// Command cache measures init with the real AWS provider through tfgate's cache, side by side with what
// pods do without it. It prints each ratio beside its target, and exits with 1 on a miss.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/tfgate/tfgate/test/bench/internal/report"
)

func main() {
	rounds := flag.Int("rounds", 5, "runs of each warm set-up")
	slowRounds := flag.Int("slow-rounds", 3, "runs of each set-up that downloads")
	podRounds := flag.Int("pod-rounds", 3, "runs of each kind of pod that can be repeated")
	only := flag.String("only", "", "measure only `init`, pods, or the cold fill among the inits: fill")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var (
		r   report.Report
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
	r.Exit(err)
}
