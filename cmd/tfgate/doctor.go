package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tfgate/tfgate/cmd/tfgate/internal/doctor"
)

func doctorCommand() *cobra.Command {
	var (
		cluster clusterFlags
		format  string
	)
	cmd := &cobra.Command{
		Use:   "doctor [-n NS] [--format text|json] [POD]",
		Short: "Check a live install, and say why a pod was or was not injected",
		Long: `Checks the cluster's version, and tfgate's configuration, replicas, registrations, certificate, caches and
operators. It tries an executor in a dry run, and stores nothing. What you may not read is reported as unknown.

Exit 0: no check failed. Exit 1: one did. Exit 2: could not run.`,
		Example:               "  tfgate doctor\n  tfgate doctor -n team vm-apply-x7k2p",
		DisableFlagsInUseLine: true,
		Args:                  cobra.MaximumNArgs(1),
		ValidArgsFunction:     cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := oneOf("--format", format, "text", "json"); err != nil {
				return err
			}
			options := doctor.Options{Now: time.Now()}
			if len(args) > 0 {
				options.Pod = strings.TrimPrefix(strings.TrimPrefix(args[0], "pods/"), "pod/")
				if len(validation.IsDNS1123Subdomain(options.Pod)) > 0 {
					return fmt.Errorf("%q is not a pod's name; give the name alone, and its namespace with -n", args[0])
				}
			}
			config, namespace, err := cluster.load()
			if err != nil {
				return err
			}
			options.Namespace = namespace
			report, err := doctor.Run(cmd.Context(), config, options)
			if err != nil {
				return err
			}
			write := report.WriteText
			if format == "json" {
				write = report.WriteJSON
			}
			if err := write(cmd.OutOrStdout()); err != nil || !report.Failed() {
				return err
			}
			return errDenied
		},
	}
	cluster.addTo(cmd)
	cmd.Flags().StringVar(&format, "format", "text", "text or json")
	offer(cmd, "format", "text", "json")
	return cmd
}
