package main

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/tfgate/tfgate/test/bench/internal/report"
)

// A side makes one call, and returns what it printed.
type side func() (string, error)

// compare returns the plain side's median in milliseconds, and the median of what the runner adds
// within a pair. The two take turns to go first, and must print the same.
func compare(pairs int, plainSide, wrappedSide side) (plain, added float64, err error) {
	var plains, differences []float64
	for i := -2; i < pairs; i++ { // the first two warm the page cache
		var took [2]float64
		var printed [2]string
		for _, which := range []int{i & 1, 1 - i&1} {
			start := time.Now()
			if printed[which], err = []side{plainSide, wrappedSide}[which](); err != nil {
				return 0, 0, fmt.Errorf("%w\n%s", err, printed[which])
			}
			took[which] = time.Since(start).Seconds() * 1000
		}
		if printed[0] != printed[1] {
			return 0, 0, fmt.Errorf("the plain CLI printed\n%s\nand under the runner\n%s", printed[0], printed[1])
		}
		if i >= 0 {
			plains, differences = append(plains, took[0]), append(differences, took[1]-took[0])
		}
	}
	return report.Median(plains), report.Median(differences), nil
}

// container runs a container's command from start to end.
func (p *pod) container(argv []string, wrapped bool) side {
	return func() (string, error) {
		out, err := p.command(argv, wrapped).CombinedOutput()
		return string(out), err
	}
}

// compareInShells times a call made by a command that is already running, as a script's or an operator's is.
func (p *pod) compareInShells(pairs int, line string) (plain, added float64, err error) {
	var sides [2]side
	for i := range sides {
		cmd := p.command([]string{"sh"}, i == 1)
		stdin, err := cmd.StdinPipe()
		if err != nil {
			return 0, 0, err
		}
		stdout, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			return 0, 0, err
		}
		defer func() {
			stdin.Close()
			_ = cmd.Wait() // each call's own code has been checked
		}()
		sides[i] = inShell(line, stdin, bufio.NewReader(stdout))
	}
	return compare(pairs, sides[0], sides[1])
}

func inShell(line string, stdin io.Writer, stdout *bufio.Reader) side {
	return func() (string, error) {
		if _, err := io.WriteString(stdin, line+` </dev/null 2>&1; printf 'exit %s\0' $?`+"\n"); err != nil {
			return "", err
		}
		out, err := stdout.ReadString(0)
		if err == nil && !strings.HasSuffix(out, "exit 0\x00") {
			err = fmt.Errorf("%s failed", line)
		}
		return out, err
	}
}
