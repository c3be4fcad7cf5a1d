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
	"sync/atomic"
	"syscall"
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

	"github.com/tfgate/tfgate/test/bench/internal/report"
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
	var r report.Report
	err := run(context.Background(), &r, max(*objects, 1), max(*rounds, 1))
	r.Exit(err)
}

func run(ctx context.Context, r *report.Report, objects, rounds int) (err error) {
	server, err := apiserver.Start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	config, err := clientcmd.BuildConfigFromFlags("", server.Kubeconfig)
	if err != nil {
		return err
	}
	config.QPS = -1
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	raw, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	edited, err := populate(ctx, server, client, objects)
	if err != nil {
		return err
	}
	var listings, scans []float64
	var peakMB float64
	for round := range rounds + 1 {
		start := time.Now()
		if err := list(ctx, raw.RESTClient(), objects); err != nil {
			return err
		}
		listed := time.Now()
		mb, err := scan(ctx, server, objects, edited)
		if err != nil {
			return err
		}
		if peakMB = max(peakMB, mb); round > 0 { // the first warms the server's caches
			listings, scans = append(listings, listed.Sub(start).Seconds()), append(scans, time.Since(listed).Seconds())
		}
	}
	listing, scanning := report.Median(listings), report.Median(scans)
	fmt.Printf("%d objects, %d of them edited. Medians of %d rounds: tfgate drift %.2f s, listing %.2f s\n", objects, edited, rounds, scanning, listing)
	r.AtMost("time against the listing", scanning/listing, targetRatio, "x")
	r.AtMost("peak memory", peakMB, targetMB, " MB")
	return nil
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
