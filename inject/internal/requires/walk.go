package requires

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// maxPath is the length of check.NAME.data.TYPE.NAME.provider, the deepest thing of interest.
const maxPath = 6

// A visitor is told of each block, object and attribute: the types, labels and keys that lead to it,
// and the first word or string of its value.
type visitor func(path []string, value string)

// walkNative works on tokens, so that no nesting can overflow the stack.
func walkNative(text []byte, visit visitor) {
	tokens, _ := hclsyntax.LexConfig(text, "", hcl.InitialPos)
	var (
		path     []string
		open     []int // the length of path inside each open brace
		value    string
		assigned bool
	)
	inside := func() int {
		if len(open) == 0 {
			return 0
		}
		return open[len(open)-1]
	}
	emit := func() {
		if len(path) > inside() && len(path) <= maxPath {
			visit(path, value)
		}
		value, assigned = "", false
	}
	for _, t := range tokens {
		switch t.Type {
		case hclsyntax.TokenIdent, hclsyntax.TokenQuotedLit:
			if !assigned {
				path = append(path, string(t.Bytes))
			} else if value == "" {
				value = string(t.Bytes)
			}
		case hclsyntax.TokenEqual, hclsyntax.TokenColon:
			assigned = true
		case hclsyntax.TokenOBrace:
			if len(path) == inside() {
				path = append(path, "") // an object in a list
			}
			emit()
			open = append(open, len(path))
		case hclsyntax.TokenCBrace:
			emit()
			open = open[:max(len(open)-1, 0)]
			path = path[:inside()]
		case hclsyntax.TokenComment, hclsyntax.TokenNewline, hclsyntax.TokenComma, hclsyntax.TokenEOF:
			if t.Type != hclsyntax.TokenComment || bytes.HasSuffix(t.Bytes, []byte("\n")) {
				emit()
				path = path[:inside()]
			}
		}
	}
}

func walkJSON(text []byte, visit visitor) {
	var document any // the decoder bounds its depth
	if json.Unmarshal(text, &document) == nil {
		walkValue(nil, document, visit)
	}
}

func walkValue(path []string, value any, visit visitor) {
	switch v := value.(type) {
	case string:
		visit(path, v)
	case []any:
		for _, item := range v {
			walkValue(path, item, visit)
		}
	case map[string]any:
		visit(path, "")
		for key, item := range v {
			if key != "//" && len(path) < maxPath {
				walkValue(append(slices.Clip(path), key), item, visit)
			}
		}
	}
}
