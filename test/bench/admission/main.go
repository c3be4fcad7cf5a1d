// Command admission creates pods through a real API server, with tfgate and with a webhook that only
// replays tfgate's patch, and watches a replica's memory. It prints each figure beside its target, and
// exits with 1 on a miss.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

func main() {
	only := flag.String("only", "", "measure only `latency` or memory")
	pods := flag.Int("pods", 1500, "pods for each webhook in each row of latency")
	objects := flag.Int("objects", 10_000, "unrelated pods, and as many ConfigMaps, in the cluster while memory is measured")
	admissions := flag.Int("admissions", 100_000, "admissions over which memory is measured")
	replay := flag.String("replay", "", "be the floor, with the certificate and the patch in this `folder`; the benchmark starts itself so")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	switch {
	case *replay != "":
		err = serveFloor(*replay)
	case !slices.Contains([]string{"", "latency", "memory"}, *only):
		err = fmt.Errorf("-only is %q; use latency or memory", *only)
	default:
		err = run(ctx, *only, max(*pods, rounds), *objects, max(*admissions, 10*samples))
	}
	stop()
	if errors.Is(err, errMissed) {
		os.Exit(1)
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
}

var errMissed = errors.New("a target was missed")

func run(ctx context.Context, only string, pods, objects, admissions int) (err error) {
	l := &lab{}
	defer func() { err = errors.Join(err, l.close()) }()
	if err := l.open(ctx); err != nil {
		return err
	}
	if only != "memory" {
		if err := l.latency(ctx, pods); err != nil {
			return err
		}
	}
	if only != "latency" {
		if err := l.memory(ctx, objects, admissions); err != nil {
			return err
		}
	}
	if l.missed {
		return errMissed
	}
	return nil
}

// judge returns the word for a figure, and remembers a miss.
func (l *lab) judge(figure, most float64) string {
	if figure <= most {
		return "met"
	}
	l.missed = true
	return "MISSED"
}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1)+0.5)]
}
