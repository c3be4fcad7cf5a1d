package engine

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfgate/tfgate/policy/internal/config"
	"github.com/tfgate/tfgate/policy/internal/finding"
	"github.com/tfgate/tfgate/policy/internal/source"
)

const (
	mostFindings   = 200
	longestMessage = 300
	longestSnippet = 200
)

// findings weighs, orders and illustrates the problems.
func (c *check) findings() []finding.Finding {
	var list []finding.Finding
	for _, p := range c.log.Problems {
		severity, why := c.severity(p, c.in.Destroy)
		if severity == "" {
			continue
		}
		f := finding.Finding{
			Rule: p.Rule, Severity: severity, Unknown: p.Unknown, File: p.At.Filename, Line: p.At.Start.Line, Column: p.At.Start.Column,
			Message: shorten(p.Message) + why, Remedy: shorten(p.Remedy),
		}
		if p.At.End.Line == f.Line && p.At.End.Column > f.Column {
			f.EndColumn = p.At.End.Column
		}
		list = append(list, f)
	}
	slices.SortStableFunc(list, func(a, b finding.Finding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	list = dropRepeats(list)
	hidden := max(0, len(list)-mostFindings)
	shown := list[:len(list)-hidden]
	c.illustrate(shown)
	if hidden > 0 {
		next := list[len(shown)]
		shown = append(shown, finding.Finding{Rule: next.Rule, Severity: next.Severity, Message: fmt.Sprintf("at least %d more findings are not shown", hidden), Remedy: "mend these first"})
	}
	return slices.Clone(shown)
}

// dropRepeats drops what a second view says again of one place, and a warning where the rule also denies.
// Denials must come first.
func dropRepeats(list []finding.Finding) []finding.Finding {
	type place struct {
		rule, file   string
		line, column int
	}
	type statement struct {
		place
		message string
	}
	denied, said := map[place]bool{}, map[statement]bool{}
	return slices.DeleteFunc(list, func(f finding.Finding) bool {
		at := place{f.Rule, f.File, f.Line, f.Column}
		repeat := said[statement{at, f.Message}] || denied[at] && f.Severity != finding.Deny
		said[statement{at, f.Message}] = true
		denied[at] = denied[at] || f.Severity == finding.Deny
		return repeat
	})
}

func shorten(text string) string {
	if len(text) <= longestMessage {
		return text
	}
	return strings.ToValidUTF8(text[:longestMessage], "") + "…"
}

// illustrate adds the source lines.
func (c *check) illustrate(list []finding.Finding) {
	secret := map[string][]hcl.Range{}
	for _, m := range c.modules {
		for _, b := range m.Blocks {
			if mayHoldSecrets(m, b) {
				for _, span := range append([]hcl.Range{b.Span}, b.Overrides...) {
					secret[span.Filename] = append(secret[span.Filename], span)
				}
			}
		}
	}
	lines := map[string][][]byte{}
	for i, f := range list {
		if f.Line == 0 || !source.IsConfig(f.File[strings.LastIndexByte(f.File, '/')+1:]) || f.Rule == finding.Limit {
			continue
		}
		if !source.IsConfig(path.Base(c.tree.Real(f.File))) { // a link to another kind of file, which may be a secret
			continue
		}
		content := source.StripBOM(c.tree.Seen(f.File))
		if lines[f.File] == nil {
			lines[f.File] = bytes.SplitN(content, []byte("\n"), lastLine(list, f.File)+1)
		}
		if f.Line > len(lines[f.File]) {
			continue
		}
		line := strings.TrimRight(string(lines[f.File][f.Line-1]), "\r")
		if len(line) > longestSnippet || !utf8.ValidString(line) {
			continue
		}
		inSecret := slices.ContainsFunc(secret[f.File], func(r hcl.Range) bool { return r.Start.Line <= f.Line && f.Line <= r.End.Line })
		// A file that doesn't parse has no known blocks, so any of them may be a secret one.
		if inSecret || f.Rule == finding.VariableValue || soundsSecret(line) || f.Rule == finding.Syntax && soundsSecret(string(content)) {
			line = mask(line)
		}
		list[i].Snippet = line
	}
}

func lastLine(list []finding.Finding, file string) int {
	last := 0
	for _, f := range list {
		if f.File == file {
			last = max(last, f.Line)
		}
	}
	return last
}

func mayHoldSecrets(m *config.Module, b *config.Block) bool {
	switch b.Type {
	case "provider", "backend", "cloud", "encryption", "module":
		return true
	case "variable":
		return m.Variables[b.Name()].Sensitive() || soundsSecret(b.Name())
	}
	return b.Attr("sensitive").Is(true)
}

func soundsSecret(text string) bool {
	text = strings.ToLower(text)
	for word := range strings.FieldsSeq("passw passphrase secret token _key apikey credential sensitive ephemeral authorization -----begin") {
		if strings.Contains(text, word) {
			return true
		}
	}
	_, address, _ := strings.Cut(text, "://")
	return strings.ContainsAny(address, "@?")
}

// mask hides all that follows a line's first name, column for column. The header of a block holds no values.
func mask(line string) string {
	start := strings.IndexAny(line, "=:")
	if header := strings.TrimRight(line, " \t}"); start < 0 && strings.HasSuffix(header, "{") && strings.Count(header, "{") == 1 {
		return line
	}
	// Only a name that is followed by a space is taken for one, since base64 and URLs hold these marks too.
	if start < 0 || !strings.HasPrefix(line[start+1:], " ") && !strings.HasPrefix(line[start+1:], `"`) {
		start = -1
	}
	return line[:start+1] + strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune(`"{}[],`, r) {
			return r
		}
		return '*'
	}, line[start+1:])
}
