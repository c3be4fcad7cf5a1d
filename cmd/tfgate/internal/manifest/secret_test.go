package manifest

import (
	"strings"
	"testing"
)

func TestAnErrorQuotesNoSecret(t *testing.T) {
	for _, value := range []string{"*hunter", "{{hunter}}", "!!int hunter", "{null: hunter}", "&hunter [*hunter]", `"hunter`, "hunter: hunter", "@hunter"} {
		_, err := Parse("db.yaml", []byte("---\napiVersion: v1\nkind: Secret\nstringData:\n  password: "+value+"\n"))
		if err == nil || strings.Contains(err.Error(), "hunter") || !strings.Contains(err.Error(), "line ") {
			t.Errorf("%s: got %v", value, err)
		}
	}
}
