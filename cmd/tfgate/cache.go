package main

import "github.com/spf13/cobra"

func cacheCommand() *cobra.Command {
	return &cobra.Command{Use: "cache", Short: "Serve the provider cache"}
}
