// Command terraform-provider-custom is the provider tfgate.local/tfgate/custom, whose resources are handler programs.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/tfgate/tfgate/cmd/terraform-provider-custom/internal/provider"
)

func main() {
	if err := provider.Serve(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
