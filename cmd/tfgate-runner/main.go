// Command tfgate-runner stands in front of terraform and tofu in an executor pod.
package main

import (
	"os"

	// An http hook must be able to verify a server in an image that has no CA certificates.
	_ "golang.org/x/crypto/x509roots/fallback"

	"github.com/tfgate/tfgate/inject/runner"
)

func main() { os.Exit(runner.Main(os.Args)) }
