// Package e2e tests tfgate with real pods, on one cluster that all its tests share.
//
// Tests that call t.Parallel rely on the configuration being platformConfig. A test that installs
// another must not be parallel, and must put this one back; reconfigure does both.
package e2e

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/tfgate/tfgate/test/internal/cluster"
	"github.com/tfgate/tfgate/test/internal/operators"
)

// node has tfgate installed, and holds the images image.Tofu and image.Terraform.
var node *cluster.Cluster

const platformConfig = `
operators:
  terranetes: {namespace: terranetes, inheritAcrossNamespaces: true}
profiles:
  scratch:
    volumes:
      volumes: [{name: scratch, emptyDir: {}}]
      volumeMounts: [{name: scratch, mountPath: /scratch}]
mandatory:
  - namespaceSelector: {matchLabels: {audited: "true"}}
    hooks:
      - {name: audit, when: [pre-apply, pre-destroy], command: [echo, audited]}
`

func TestMain(m *testing.M) {
	if err := cluster.Available(); err != nil && os.Getenv("CI") == "" {
		fmt.Println("left out:", err)
		return
	}
	code, err := run(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func run(m *testing.M) (code int, err error) {
	ctx := context.Background()
	if err := cluster.Available(); err != nil {
		return 0, err
	}
	if node, err = cluster.Start(ctx); err != nil {
		return 0, err
	}
	defer node.Stop()
	if err := node.LoadImages(ctx, "tofu", "terraform"); err != nil {
		return 0, err
	}
	if _, err := node.Install(ctx, platformConfig, operators.Components()...); err != nil {
		return 0, err
	}
	if err := operators.InstallCRDs(ctx, node.Client); err != nil {
		return 0, err
	}
	if code = m.Run(); code != 0 {
		fmt.Print(node.LastWords())
	}
	return code, nil
}

// reconfigure installs another configuration, and components, for the length of one test that is not parallel.
func reconfigure(t *testing.T, config string, components ...string) {
	t.Helper()
	t.Cleanup(func() {
		if _, err := node.Install(context.Background(), platformConfig, operators.Components()...); err != nil {
			t.Error(err)
		}
	})
	if _, err := node.Install(t.Context(), config, components...); err != nil {
		t.Fatal(err)
	}
}
