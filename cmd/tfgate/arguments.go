package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

func oneOf(flag, value string, choices ...string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("%s %q is not known; use one of %s", flag, value, strings.Join(choices, ", "))
}

func needArgs(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("name %s, or - for standard input; see `%s --help`", what, cmd.CommandPath())
		}
		return nil
	}
}
