package docs

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tfgate/tfgate/test/internal/manual"
	"github.com/tfgate/tfgate/test/internal/tools"
)

// literals returns the strings in the product's code, a line each. Those joined by + share a line.
func literals(t *testing.T) string {
	var all strings.Builder
	for _, dir := range []string{"cmd", "inject", "policy", "webhook"} {
		check(t, filepath.WalkDir(filepath.Join(tools.Root(), dir), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
				return err
			}
			source, err := os.ReadFile(path)
			var tokens scanner.Scanner
			tokens.Init(token.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
			for inText := false; ; {
				switch _, kind, quoted := tokens.Scan(); {
				case kind == token.EOF:
					return err
				case kind == token.STRING:
					text, _ := strconv.Unquote(quoted) // it compiles
					all.WriteString(text)
					inText = true
				case kind != token.ADD && inText:
					all.WriteByte('\n')
					inText = false
				}
			}
		}))
	}
	return all.String()
}

func TestTroubleshootingQuotesTheCode(t *testing.T) {
	page, err := manual.Read("docs/operations.md")
	check(t, err)
	said := literals(t)
	for _, section := range []string{"At admission", "In the pod", "In the servers' logs"} {
		rows := page.Rows(section)
		if len(rows) == 0 {
			t.Errorf("there is no table under %q", section)
		}
		for _, row := range rows {
			messages := manual.Quoted(row[0])
			if len(messages) == 0 {
				t.Errorf("the row %q quotes no message", row[0])
			}
			for _, message := range messages {
				for part := range strings.SplitSeq(message, "…") {
					if !strings.Contains(said, strings.TrimSpace(part)) {
						t.Errorf("no message in the code says %q; write … for a part that varies", part)
					}
				}
			}
		}
	}
}
