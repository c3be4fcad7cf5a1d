package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/tfgate/tfgate/test/bench/internal/lab"
	"github.com/tfgate/tfgate/test/bench/internal/report"
)

// A sample is one init in a fresh working directory.
type sample struct {
	seconds, writtenMB float64
	// For a cold run: the cache's own time to download, verify and unpack, and its peak memory.
	fillSeconds, memoryMB float64
}

// A setup is one way to get the provider.
type setup struct {
	name    string
	rounds  int
	run     func() (sample, error)
	samples []sample
}

func (s *setup) values(of func(sample) float64) (list []float64) {
	for _, one := range s.samples {
		list = append(list, of(one))
	}
	return list
}

func (s *setup) seconds() float64 {
	return report.Median(s.values(func(x sample) float64 { return x.seconds }))
}
func (s *setup) fillSeconds() float64 {
	return report.Median(s.values(func(x sample) float64 { return x.fillSeconds }))
}
func (s *setup) writtenMB() float64 {
	return slices.Max(s.values(func(x sample) float64 { return x.writtenMB }))
}
func (s *setup) memoryMB() float64 {
	return slices.Max(s.values(func(x sample) float64 { return x.memoryMB }))
}

func measureInits(ctx context.Context, r *report.Report, rounds, slowRounds int) error {
	l, err := lab.New(ctx)
	if err != nil {
		return err
	}
	defer l.Close()
	for _, name := range []string{"tofu", "terraform"} {
		if err := measureAWS(l, name, r, rounds, slowRounds); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if err := measureSmall(l, name, r, 3*rounds); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// A contest is set-ups that take turns, so that a busy spell of the machine falls on all alike.
type contest []*setup

func (c *contest) add(name string, rounds int, run func() (sample, error)) *setup {
	s := &setup{name: name, rounds: rounds, run: run}
	*c = append(*c, s)
	return s
}

func (c *contest) run(title string, rounds int) error {
	for round := range rounds {
		for _, s := range *c {
			if round < s.rounds {
				one, err := s.run()
				if err != nil {
					return fmt.Errorf("%s: %w", s.name, err)
				}
				s.samples = append(s.samples, one)
			}
		}
	}
	table := report.Table()
	fmt.Fprintf(table, "%s\tmedian\twritten\truns\n", title)
	for _, s := range *c {
		fmt.Fprintf(table, "%s\t%.2f s\t%.2f MB\t%.2f\n", s.name, s.seconds(), s.writtenMB(), s.values(func(x sample) float64 { return x.seconds }))
		if s.fillSeconds() > 0 {
			fmt.Fprintf(table, "  of which the fill\t%.2f s\t\t%.2f\n", s.fillSeconds(), s.values(func(x sample) float64 { return x.fillSeconds }))
		}
	}
	fmt.Fprintln(table)
	return table.Flush()
}

var lockLabels = map[bool]string{true: "lock file", false: "no lock file"}

func measureAWS(l *lab.Lab, name string, r *report.Report, rounds, slowRounds int) error {
	c, err := warmCLI(l, name, module)
	if err != nil {
		return err
	}
	var all contest
	mirror, terragrunt, node := map[bool]*setup{}, map[bool]*setup{}, map[bool]*setup{}
	for _, lock := range []bool{true, false} {
		label := lockLabels[lock]
		mirror[lock] = all.add("network mirror, "+label, slowRounds, func() (sample, error) { return c.mirror(lock) })
		all.add("warm plugin cache, "+label, map[bool]int{true: rounds, false: 1}[lock], func() (sample, error) { return c.pluginCache(lock) })
		terragrunt[lock] = all.add("Terragrunt's warm cache, "+label, rounds, func() (sample, error) { return c.terragrunt(lock) })
		node[lock] = all.add("warm node store, "+label, rounds, func() (sample, error) { return c.nodeStore(lock) })
	}
	own := all.add("registry, no lock file", slowRounds, c.registry)
	cold := all.add("cold sidecar, no lock file", slowRounds, c.coldSidecar)
	if err := all.run(name+" init, AWS", max(rounds, slowRounds)); err != nil {
		return err
	}

	for _, lock := range []bool{true, false} {
		prefix := name + ", AWS, warm node store, " + lockLabels[lock] + ": "
		r.AtLeast(prefix+"faster than the mirror", mirror[lock].seconds()/node[lock].seconds(), 8)
		r.AtLeast(prefix+"faster than Terragrunt", terragrunt[lock].seconds()/node[lock].seconds(), 1)
		r.AtMost(prefix+"written", node[lock].writtenMB(), 1, " MB")
	}
	reportFill(r, name, cold, mirror[false], own)
	return nil
}

// measureFills runs only the set-ups that the cold fill's targets need.
func measureFills(ctx context.Context, r *report.Report, rounds int) error {
	l, err := lab.New(ctx)
	if err != nil {
		return err
	}
	defer l.Close()
	for _, name := range []string{"tofu", "terraform"} {
		c, err := coldCLI(l, name, module)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		var all contest
		mirror := all.add("network mirror, no lock file", rounds, func() (sample, error) { return c.mirror(false) })
		own := all.add("registry, no lock file", rounds, c.registry)
		cold := all.add("cold sidecar, no lock file", rounds, c.coldSidecar)
		if err := all.run(name+" init, AWS", rounds); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		reportFill(r, name, cold, mirror, own)
	}
	return nil
}

func reportFill(r *report.Report, name string, cold, mirror, registry *setup) {
	prefix := name + ", AWS, cold fill: "
	r.AtMost(prefix+"time against the CLI's own, from the mirror", cold.fillSeconds()/mirror.seconds(), 0.6, "x")
	r.AtMost(prefix+"time against the CLI's own, from the registry", cold.fillSeconds()/registry.seconds(), 0.6, "x")
	r.AtMost(prefix+"peak memory", cold.memoryMB(), 64, " MB")
}

// measureSmall compares with Terragrunt where hashing is not what takes the time.
func measureSmall(l *lab.Lab, name string, r *report.Report, rounds int) error {
	c, err := warmCLI(l, name, smallModule)
	if err != nil {
		return err
	}
	for _, lock := range []bool{true, false} {
		var all contest
		terragrunt := all.add("Terragrunt's warm cache", rounds, func() (sample, error) { return c.terragrunt(lock) })
		node := all.add("warm node store", rounds, func() (sample, error) { return c.nodeStore(lock) })
		if err := all.run(name+" init, small providers, "+lockLabels[lock], rounds); err != nil {
			return err
		}
		r.AtLeast(name+", small providers, warm node store, "+lockLabels[lock]+": faster than Terragrunt", terragrunt.seconds()/node.seconds(), 1)
	}
	return nil
}
