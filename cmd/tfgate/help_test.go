package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// calls returns the arguments of each call of tfgate in some lines of shell.
func calls(t *testing.T, script string) (found [][]string) {
	t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		t.Fatal(err)
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "tfgate" {
			args, err := expand.Fields(nil, call.Args[1:]...)
			if err != nil {
				t.Fatal(err)
			}
			found = append(found, args)
		}
		return true
	})
	return found
}

func TestEveryHelpHasAnExampleThatParses(t *testing.T) {
	walk(rootCommand(), func(cmd *cobra.Command) {
		shown := false
		for _, args := range calls(t, cmd.Example) {
			target, rest, err := rootCommand().Find(args)
			if err == nil {
				err = errors.Join(target.ParseFlags(rest), target.ValidateArgs(target.Flags().Args()), target.ValidateRequiredFlags(), target.ValidateFlagGroups())
			}
			if err != nil {
				t.Errorf("%s: the example %q: %v", cmd.CommandPath(), args, err)
			}
			shown = shown || strings.HasPrefix(target.CommandPath(), cmd.CommandPath())
		}
		if !shown {
			t.Errorf("%s has no example; set its Example, or add one to help.go", cmd.CommandPath())
		}
	})
}
