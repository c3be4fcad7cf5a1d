// Command drift times `tfgate drift` over many applied objects on a real API server, against listing the same objects
// with client-go in the same run. It exits with 1 on a miss.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"
	"text/tabwriter"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/tfgate/tfgate/test/internal/apiserver"
)

const (
	targetRatio = 2
	targetMB    = 200
)

func main() {
	objects := flag.Int("objects", 10000, "objects in the cluster")
	rounds := flag.Int("rounds", 7, "alternating rounds")
	flag.Parse()
	ctrllog.SetLogger(logr.Discard())
	met, err := run(context.Background(), max(*objects, 1), max(*rounds, 1))
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	if !met {
		os.Exit(1)
	}
}

func run(ctx context.Context, objects, rounds int) (met bool, err error) {
	server, err := apiserver.Start(ctx)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	config, err := clientcmd.BuildConfigFromFlags("", server.Kubeconfig)
	if err != nil {
		return false, err
	}
	config.QPS = -1
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return false, err
	}
	raw, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return false, err
	}
	edited, err := populate(ctx, server, client, objects)
	if err != nil {
		return false, err
	}
	var listings, scans []time.Duration
	var peakMB float64
	for round := range rounds + 1 {
		start := time.Now()
		if err := list(ctx, raw.RESTClient(), objects); err != nil {
			return false, err
		}
		listed := time.Now()
		mb, err := scan(ctx, server, objects, edited)
		if err != nil {
			return false, err
		}
		if peakMB = max(peakMB, mb); round > 0 { // the first warms the server's caches
			listings, scans = append(listings, listed.Sub(start)), append(scans, time.Since(listed))
		}
	}
	listing, scanning := median(listings), median(scans)
	ratio := scanning.Seconds() / listing.Seconds()
	fmt.Printf("%d objects, %d of them edited; medians of %d rounds\n", objects, edited, rounds)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\ttfgate drift\tlisting\tratio\ttarget\t")
	fmt.Fprintf(table, "time\t%v\t%v\t%.2fx\t%dx\t%s\n", scanning, listing, ratio, targetRatio, verdict(ratio <= targetRatio))
	fmt.Fprintf(table, "peak memory\t%.0f MB\t\t\t%d MB\t%s\n", peakMB, targetMB, verdict(peakMB < targetMB))
	return ratio <= targetRatio && peakMB < targetMB, table.Flush()
}

// list pages through all the kinds at once, as the command does. It only finds where each object ends, and decodes none.
func list(ctx context.Context, client rest.Interface, want int) error {
	var got atomic.Int64
	var listers errgroup.Group
	for _, k := range kinds {
		prefix := "/apis"
		if k.resource.Group == "" {
			prefix = "/api"
		}
		listers.Go(func() error {
			for token := ""; ; {
				stream, err := client.Get().AbsPath(prefix, k.resource.Group, k.resource.Version, "namespaces", namespace, k.resource.Resource).
					SetHeader("Accept", "application/json").Param("limit", "500").Param("continue", token).Stream(ctx)
				if err != nil {
					return err
				}
				var page struct {
					Metadata metav1.ListMeta `json:"metadata"`
					Items    []skipped       `json:"items"`
				}
				err = errors.Join(jsonv2.UnmarshalRead(stream, &page, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)), stream.Close())
				got.Add(int64(len(page.Items)))
				if token = page.Metadata.Continue; err != nil || token == "" {
					return err
				}
			}
		})
	}
	if err := listers.Wait(); err != nil {
		return err
	}
	if got.Load() != int64(want) {
		return fmt.Errorf("listed %d objects, not %d", got.Load(), want)
	}
	return nil
}

type skipped struct{}

func (*skipped) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	_, err := in.ReadValue()
	return err
}

// scan runs the whole command, from the start of its process, over every kind that the server has.
func scan(ctx context.Context, server *apiserver.Server, objects, edited int) (peakMB float64, _ error) {
	cmd := exec.CommandContext(ctx, server.Binary, "drift", "--kubeconfig", server.Kubeconfig, "-n", namespace, "--format", "json")
	cmd.Stderr = os.Stderr
	out, runErr := cmd.Output()
	var report struct {
		Summary struct{ Compared, Drifted int }
	}
	if err := json.Unmarshal(out, &report); err != nil {
		return 0, errors.Join(runErr, err)
	}
	if s := report.Summary; s.Compared != objects || s.Drifted != edited {
		return 0, fmt.Errorf("compared %d objects and found %d drifted, not %d and %d", s.Compared, s.Drifted, objects, edited)
	}
	// On Linux this is never below the benchmark's own size when it started the command, so it is an upper bound.
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return peak / 1e6, nil
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2].Round(time.Millisecond)
}

func verdict(met bool) string {
	if met {
		return "ok"
	}
	return "MISS"
}
