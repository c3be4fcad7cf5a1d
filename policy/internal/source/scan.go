package source

import (
	"bytes"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfgate/tfgate/policy/internal/limit"
)

// A scanner splits native syntax into tokens as HCL's lexer does, and feeds them to a gauge. HCL's own lexer can't
// come first: it keeps 96 bytes for every token, and takes quadratic time over unclosed comments.
type scanner struct {
	*gauge
	joins       joins
	src         []byte
	start, pos  int      // of the current token
	markers     [][]byte // of the open heredocs
	tokensAtCut int
	form        form
	cuts        []int // where each piece starts: at 0, then after a top-level block
}

func (s *scanner) emit(kind hclsyntax.TokenType, length int) {
	s.start, s.pos = s.pos, s.pos+length
	if kind == hclsyntax.TokenNewline && len(s.levels) == 1 && s.previous == hclsyntax.TokenCBrace && s.form == body {
		if last := len(s.cuts) - 1; s.pos-s.cuts[last] >= pieceSize {
			s.cuts, s.tokensAtCut = append(s.cuts, s.pos), s.tokens
		}
	}
	s.joins.add(kind, span{s.start, s.pos}, s.top())
	s.add(kind, s.src[s.start:s.pos])
}

func (s *scanner) run() {
	for s.pos < len(s.src) && !s.done() {
		rest := s.src[s.pos:]
		switch opener := s.top().opener; {
		case opener == hclsyntax.TokenOHeredoc && s.endHeredoc(rest):
		case opener == hclsyntax.TokenOQuote, opener == hclsyntax.TokenOHeredoc, s.form == template && len(s.levels) == 1:
			s.text(rest, opener == hclsyntax.TokenOQuote)
		default:
			s.code(rest)
		}
		s.check(limit.BlockTokens, s.tokens-s.tokensAtCut)
	}
	s.joins.endRun()
}

func has(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

// lineLength includes the line's end.
func lineLength(text []byte) int {
	if i := bytes.IndexByte(text, '\n'); i >= 0 {
		return i + 1
	}
	return len(text)
}

func (s *scanner) endHeredoc(rest []byte) bool {
	if s.src[s.pos-1] != '\n' {
		return false
	}
	line, last := rest[:lineLength(rest)], len(s.markers)-1
	if !bytes.Equal(bytes.TrimSpace(line), s.markers[last]) {
		return false
	}
	s.markers = s.markers[:last]
	s.emit(hclsyntax.TokenCHeredoc, len(bytes.TrimSuffix(line, []byte("\n"))))
	return true
}

// text takes one token of a template.
func (s *scanner) text(rest []byte, quoted bool) {
	opener := 2
	if len(rest) > 2 && rest[2] == '~' {
		opener++
	}
	switch {
	case has(rest, "${"):
		s.emit(hclsyntax.TokenTemplateInterp, opener)
	case has(rest, "%{"):
		s.emit(hclsyntax.TokenTemplateControl, opener)
	case has(rest, "$${"), has(rest, "%%{"):
		s.emit(hclsyntax.TokenStringLit, 3)
	case rest[0] == '$', rest[0] == '%':
		s.emit(hclsyntax.TokenStringLit, 1)
	case quoted && rest[0] == '"':
		s.emit(hclsyntax.TokenCQuote, 1)
	case quoted && (rest[0] == '\n' || rest[0] == '\r'):
		s.emit(hclsyntax.TokenQuotedNewline, 1)
	default:
		n := literalLength(rest, quoted)
		if utf8.Valid(rest[:n]) {
			s.emit(hclsyntax.TokenStringLit, n)
		} else {
			s.invalidText(rest[:n])
		}
	}
}

// invalidText stops at the first byte that is not UTF-8, so that the parser sees only one.
func (s *scanner) invalidText(text []byte) {
	for {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError && size == 1 {
			s.emit(hclsyntax.TokenBadUTF8, 1)
			return
		}
		text, s.pos = text[size:], s.pos+size
	}
}

func literalLength(text []byte, quoted bool) int {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '$', c == '%', quoted && (c == '"' || c == '\n' || c == '\r'):
			return i
		case c == '\n':
			return i + 1
		case quoted && c == '\\' && i+1 < len(text) && text[i+1] != '\n' && text[i+1] != '\r':
			i++
		}
	}
	return len(text)
}

// code takes one token outside templates.
func (s *scanner) code(rest []byte) {
	switch c := rest[0]; {
	case c == ' ', c == '\t', has(rest, "\r\n"):
		s.pos++
	case isDigit(c):
		s.emit(hclsyntax.TokenNumberLit, numberLength(rest))
	case c != '-' && isWord(c):
		s.word(rest[:wordLength(rest)])
	case c == '#', has(rest, "//"):
		s.emit(hclsyntax.TokenComment, lineLength(rest))
	case has(rest, "/*"):
		if end := bytes.Index(rest[2:], []byte("*/")); end >= 0 {
			s.emit(hclsyntax.TokenComment, end+4)
		} else {
			s.emit(hclsyntax.TokenInvalid, 2)
		}
	case has(rest, "<<") && s.heredoc(rest):
	case has(rest, "~}"):
		s.emit(hclsyntax.TokenTemplateSeqEnd, 2)
	case c == '}' && closerOf(s.top().opener) == hclsyntax.TokenTemplateSeqEnd:
		s.emit(hclsyntax.TokenTemplateSeqEnd, 1)
	default:
		s.emit(punctuation(rest))
	}
}

// word takes a name. Beyond ASCII, HCL decides what a name is.
func (s *scanner) word(text []byte) {
	const longest = 1024
	for i, c := range text {
		if c < utf8.RuneSelf {
			continue
		}
		if len(text) > longest || !hclsyntax.ValidIdentifier(string(text)) {
			s.emit(hclsyntax.TokenInvalid, min(len(text), i+longest))
			return
		}
		break
	}
	s.emit(hclsyntax.TokenIdent, len(text))
}

func (s *scanner) heredoc(rest []byte) bool {
	after := bytes.TrimPrefix(rest[2:], []byte("-"))
	marker := after[:wordLength(after)]
	after = after[len(marker):]
	if len(marker) == 0 || isDigit(marker[0]) || marker[0] == '-' || !has(after, "\n") && !has(after, "\r\n") {
		return false
	}
	s.markers = append(s.markers, marker)
	s.emit(hclsyntax.TokenOHeredoc, lineLength(rest))
	return true
}

func punctuation(rest []byte) (hclsyntax.TokenType, int) {
	switch string(rest[:min(2, len(rest))]) {
	case "==", "!=", "<=", ">=", "&&", "||", "::":
		return hclsyntax.TokenEqualOp, 2 // the gauge treats all operators alike
	case "=>":
		return hclsyntax.TokenFatArrow, 2
	}
	if has(rest, "...") {
		return hclsyntax.TokenEllipsis, 3
	}
	switch c := rest[0]; c {
	case '{', '}', '[', ']', '(', ')', ',', '=', ':', '\n':
		return hclsyntax.TokenType(c), 1
	case '"':
		return hclsyntax.TokenOQuote, 1
	case '+', '-', '*', '/', '%', '<', '>', '!', '?', '.':
		return hclsyntax.TokenEqualOp, 1
	}
	return hclsyntax.TokenInvalid, 1
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWord(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' || c == '-' || isDigit(c) || c >= utf8.RuneSelf
}

func wordLength(text []byte) int {
	n := 0
	for n < len(text) && isWord(text[n]) {
		n++
	}
	return n
}

func numberLength(text []byte) int {
	end := 1
	for i := 1; i < len(text); i++ {
		switch c := text[i]; {
		case isDigit(c):
			end = i + 1
		case c == '.':
		case c|0x20 == 'e' && i+1 < len(text) && isDigit(text[i+1]):
		case c|0x20 == 'e' && i+2 < len(text) && (text[i+1] == '+' || text[i+1] == '-') && isDigit(text[i+2]):
			i++
		default:
			return end
		}
	}
	return end
}

// runJSON is run for JSON. Its strings are measured later, if they turn out to be templates.
func (s *scanner) runJSON() {
	for s.pos < len(s.src) && !s.done() {
		rest := s.src[s.pos:]
		switch c := rest[0]; {
		case c == ' ', c == '\t', c == '\r', c == '\n':
			s.pos++
		case c == '"':
			s.jsonString(rest)
		case isDigit(c):
			s.emit(hclsyntax.TokenNumberLit, numberLength(rest))
		case c != '-' && isWord(c):
			s.emit(hclsyntax.TokenIdent, wordLength(rest))
		case bytes.IndexByte([]byte("{}[],:-"), c) >= 0:
			s.emit(hclsyntax.TokenType(c), 1)
		default:
			s.emit(hclsyntax.TokenInvalid, 1)
		}
	}
}

func (s *scanner) jsonString(rest []byte) {
	for i := 1; i < len(rest); i++ {
		switch c := rest[i]; {
		case c == '"':
			s.emit(hclsyntax.TokenQuotedLit, i+1)
			return
		case c < ' ':
			s.emit(hclsyntax.TokenInvalid, i)
			return
		case c == '\\':
			i++
		}
	}
	s.emit(hclsyntax.TokenInvalid, len(rest))
}
