package policy

import (
	"io"
	"slices"

	"github.com/tfgate/tfgate/policy/internal/finding"
	"github.com/tfgate/tfgate/policy/internal/report"
)

// Finding is one thing wrong in one place. Its String method gives it on one line.
type Finding = finding.Finding

// Severity says whether a finding stops the run.
type Severity = finding.Severity

// The severities.
const (
	Deny = finding.Deny
	Warn = finding.Warn
)

// Result is the outcome of a check. Its denials come first, then its warnings, each in order of place.
type Result struct{ Findings []Finding }

// Denied reports whether any finding denies.
func (r Result) Denied() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity == Deny })
}

// Printable replaces the control characters in someone else's text with spaces, for a terminal or an admission warning.
func Printable(text string) string { return finding.Printable(text) }

// Write writes findings as "text", "json" or "sarif".
func Write(w io.Writer, format string, findings []Finding) error {
	return report.Write(w, format, findings)
}
