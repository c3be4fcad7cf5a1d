package report

import "github.com/tfgate/tfgate/policy/internal/finding"

type document struct {
	Denied   bool              `json:"denied"`
	Findings []finding.Finding `json:"findings"`
}

func jsonReport(findings []finding.Finding) document {
	doc := document{Findings: append([]finding.Finding{}, findings...)}
	for _, f := range findings {
		doc.Denied = doc.Denied || f.Severity == finding.Deny
	}
	return doc
}
