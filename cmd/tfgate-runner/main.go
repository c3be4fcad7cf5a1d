// Command tfgate-runner stands in front of terraform and tofu in an executor pod.
package main

import (
	"os"

	"github.com/tfgate/tfgate/inject/runner"
)

func main() { os.Exit(runner.Main(os.Args)) }
