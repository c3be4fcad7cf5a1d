package rules

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfgate/tfgate/policy/internal/config"
)

// invalidBlock denies blocks whose parts are each allowed, but that the CLIs refuse as a whole.
func invalidBlock(c *Check) {
	for m, b := range c.blocks {
		checkNames(c, b)
		checkRepetition(c, b)
		checkConditions(c, b, b)
		switch b.Type {
		case "check":
			if b.Block("assert") == nil {
				c.fail(b.Range, b.Address()+" asserts nothing", "add an assert block")
			}
		case "provider":
			if b.Attr("for_each") != nil && b.Attr("alias") == nil {
				c.fail(b.Range, "a provider with for_each needs an alias", "add one")
			}
		case "import":
			checkImport(c, m, b)
		case "resource":
			checkProtection(c, b.Block("lifecycle").Attr("prevent_destroy"))
		}
	}
}

func checkNames(c *Check, b *config.Block) {
	const remedy = "start with a letter or underscore, and use only letters, digits, underscores and dashes"
	if b.Type == "backend" {
		return
	}
	names := b.Labels
	if a := b.Attr("alias"); a != nil && a.Const.IsKnown() {
		names = []string{b.Name(), a.Text()}
	}
	for _, name := range names {
		if !identifier(name) {
			c.fail(b.Range, fmt.Sprintf("%q is not a valid name", name), remedy)
			return
		}
	}
	if b.Type == "provider" && !config.ValidLocalName(b.Name()) {
		c.fail(b.Range, fmt.Sprintf("%q is not a valid provider name", b.Name()), "use lower-case letters, digits and single dashes")
	}
}

// identifier is hclsyntax.ValidIdentifier, without running the lexer over plain names.
func identifier(name string) bool {
	for i, r := range name {
		switch {
		case r >= utf8.RuneSelf:
			return len(name) <= 1024 && !strings.ContainsAny(name, "/\"<") && hclsyntax.ValidIdentifier(name)
		case r != '_' && !unicode.IsLetter(r) && (i == 0 || r != '-' && !unicode.IsDigit(r)):
			return false
		}
	}
	return name != ""
}

func checkRepetition(c *Check, b *config.Block) {
	var first *config.Attr
	for _, a := range []*config.Attr{b.Attr("count"), b.Attr("for_each"), b.Enabled()} {
		switch {
		case a == nil:
		case first == nil:
			first = a
		default:
			c.fail(a.Range, fmt.Sprintf("%s has both %s and %s", b.Address(), first.Name, a.Name), "keep one")
		}
	}
}

func checkConditions(c *Check, top, b *config.Block) {
	for _, child := range b.Blocks {
		a := child.Attr("condition")
		if a != nil && len(a.Refs) == 0 && top.Type != "variable" && child.Type != "action_trigger" {
			c.fail(a.Expr.Range(), "the condition refers to nothing, so it checks nothing", "test a value from the configuration")
		}
		checkConditions(c, top, child)
	}
}

func checkImport(c *Check, m *config.Module, b *config.Block) {
	if (b.Attr("id") == nil) == (b.Attr("identity") == nil) {
		c.fail(b.Range, "an import needs either id or identity", "set exactly one")
	}
	if m != c.Root.Module {
		c.fail(b.Range, "only the root module can import", "move the block there")
	}
}

// checkProtection holds prevent_destroy to a bool. Only OpenTofu lets it depend on variables.
func checkProtection(c *Check, a *config.Attr) {
	if a != nil && (c.terraformOnly() || len(a.Refs)+len(a.Calls) == 0) {
		c.Constant(c.Rule, a.Name, a.Expr, cty.Bool)
	}
}
