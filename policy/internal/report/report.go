// Package report writes findings for people and for CI.
package report

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/tfgate/tfgate/policy/internal/finding"
)

// Write writes findings in the named format.
func Write(w io.Writer, format string, findings []finding.Finding) error {
	switch format {
	case "text":
		return writeText(w, findings)
	case "json":
		return encode(w, jsonReport(findings))
	case "sarif":
		return encode(w, sarifReport(findings))
	}
	return fmt.Errorf("%q is not an output format; use text, json or sarif", format)
}

func encode[T document | sarifLog](w io.Writer, v T) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(v)
}
