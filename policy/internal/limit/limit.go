// Package limit bounds the work of one check. Work is counted, not timed, so a verdict doesn't depend on load.
package limit

import (
	"context"
	"fmt"

	"github.com/hashicorp/hcl/v2"
)

// Limit is one bound.
type Limit uint8

// The limits.
const (
	FileBytes Limit = iota
	Bytes
	Files
	BlockTokens
	FileTokens
	Tokens
	Nesting
	Operators
	NameLength
	NumberDigits
	NumberExponent
	Modules
	Expansion
	ValueSize
	ReferenceDepth
	Steps
	RuleCost
	Count // how many limits there are
)

var limits = [Count]struct {
	name   string
	max    int
	unit   string
	remedy string
}{
	FileBytes:      {"file size", 4 << 20, "bytes", "split the file"},
	Bytes:          {"total size", 64 << 20, "bytes", "split the configuration"},
	Files:          {"file count", 5_000, "files", "split the configuration"},
	BlockTokens:    {"block token", 250_000, "tokens", "split the block"},
	FileTokens:     {"file token", 400_000, "tokens", "split the file"},
	Tokens:         {"total token", 500_000, "tokens", "split the configuration"},
	Nesting:        {"nesting", 200, "levels", "flatten it"},
	Operators:      {"operator chain", 2_000, "operators", "split the expression into locals"},
	NameLength:     {"name length", 1_024, "bytes", "shorten the name"},
	NumberDigits:   {"number length", 400, "digits", "keep it as a string"},
	NumberExponent: {"number size", 400, "powers of ten", "keep it as a string"},
	Modules:        {"module call", 2_000, "calls", "split the configuration"},
	Expansion:      {"expansion", 20_000, "instances", "lower the count, or split the configuration"},
	ValueSize:      {"value size", 262_144, "elements (16 bytes of text count as one)", "build a smaller value"},
	ReferenceDepth: {"reference depth", 10_000, "levels", "shorten the chain of references"},
	Steps:          {"evaluation", 5_000_000, "steps", "simplify the loops, or split the configuration"},
	RuleCost:       {"rule cost", 200_000, "units", "make the resource smaller, or ask for a cheaper rule"},
}

// Max returns the most that the limit admits.
func (l Limit) Max() int { return limits[l].max }

// Name returns the limit's name, as messages and the docs give it.
func (l Limit) Name() string { return limits[l].name }

// Parsing and evaluation share one second, so each token after the first freeTokens leaves fewer steps.
const (
	freeTokens = 400_000
	tokenSteps = 12
)

// Stop says why a check ended early.
type Stop struct {
	At              hcl.Range
	Message, Remedy string
}

// A Ration is a lower bound than the limit on some running totals. Zero sets none.
type Ration [Count]int

// Meter counts one check's work. Once it has stopped, every request for more is refused.
type Meter struct {
	// Ration stops the meter early, for a caller that will then start again without it.
	Ration Ration

	ctx      context.Context
	used     [Count]int
	nextPoll int
	stop     *Stop
}

// NewMeter returns a meter that also stops when ctx ends.
func NewMeter(ctx context.Context) *Meter { return &Meter{ctx: ctx} }

// Stopped returns why the meter stopped, or nil.
func (m *Meter) Stopped() *Stop { return m.stop }

// OverRation reports whether the ration was passed, so that the check's findings mean nothing.
func (m *Meter) OverRation() bool { return m.stop == overRation }

var overRation = &Stop{Message: "the check was given up", Remedy: "try again"}

// Used returns how much has been spent against a limit.
func (m *Meter) Used(l Limit) int { return m.used[l] }

// Spend adds n to a running total, and reports whether work may go on.
func (m *Meter) Spend(l Limit, n int, at hcl.Range) bool {
	const pollEvery = 10_000
	m.used[l] += min(n, l.Max()+1)
	if m.stop == nil && m.Ration[l] > 0 && m.used[l] > m.Ration[l] {
		m.stop = overRation
	}
	if m.stop == nil && (l != Steps || m.used[l] >= m.nextPoll) {
		m.nextPoll = m.used[Steps] + pollEvery
		if err := m.ctx.Err(); err != nil {
			m.stop = Interrupted(err)
		}
	}
	if l == Steps {
		return m.Allow(l, m.used[l]+tokenSteps*max(0, m.used[Tokens]-freeTokens), at)
	}
	return m.Allow(l, m.used[l], at)
}

// Allow checks a single quantity against a limit, and reports whether work may go on.
func (m *Meter) Allow(l Limit, n int, at hcl.Range) bool {
	if n > l.Max() {
		m.Exceed(l, at)
	}
	return m.stop == nil
}

// Exceed stops the meter on account of a limit.
func (m *Meter) Exceed(l Limit, at hcl.Range) {
	if m.stop == nil {
		d := limits[l]
		m.stop = &Stop{at, fmt.Sprintf("over the %s limit of %d %s", d.name, d.max, d.unit), d.remedy}
	}
}

// Interrupted describes a check whose context ended.
func Interrupted(err error) *Stop {
	return &Stop{Message: fmt.Sprintf("the check did not finish within its time limit: %v", err), Remedy: "try again"}
}
