package problem

import (
	"strings"
	"unicode"
)

// OneLine keeps others' words from passing for lines of their own, or for terminal commands.
func OneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
