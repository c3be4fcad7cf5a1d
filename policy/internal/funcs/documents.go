package funcs

import (
	"context"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfgate/tfgate/policy/internal/limit"
	"github.com/tfgate/tfgate/policy/internal/source"
)

// plainJSON reports whether a document is shallow enough to decode: the decoder reads it again at each level.
func plainJSON(document string) bool {
	const mostWork = 8 << 20
	if source.MeasureJSON([]byte(document), hcl.Range{}, limit.NewMeter(context.Background())) == nil {
		return false
	}
	return min(limit.Nesting.Max(), strings.Count(document, "[")+strings.Count(document, "{"))*len(document) < mostWork*TextUnit
}

// plainYAML reports whether a document is free of what makes decoding explode: many aliases, deep nesting, long numbers.
func plainYAML(document string) bool {
	const mostAliases, mostFlows = 8, 2_000
	aliases, indicators := 0, 0
	for word := range strings.FieldsFuncSeq(document, func(r rune) bool { return r <= ' ' || strings.ContainsRune("[]{},", r) }) {
		if len(word) > 1 && word[0] == '*' {
			aliases++
		}
		if indicators++; word != "-" && word != "?" && word != ":" {
			indicators = 0
		}
		if indicators > limit.Nesting.Max() || HugeNumber(cty.StringVal(word)) {
			return false
		}
	}
	return (aliases <= mostAliases || !strings.Contains(document, "&")) &&
		strings.Count(document, "[")+strings.Count(document, "{") <= mostFlows
}
