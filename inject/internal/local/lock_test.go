package local

import (
	"maps"
	"slices"
	"testing"

	"github.com/tfgate/tfgate/inject/internal/lockfile"
)

// Whatever the file's layout, removing one provider's block leaves every other entry as it was.
func FuzzWithout(f *testing.F) {
	const two = "provider \"a.local/b/c\" {\n  version = \"1.0.0\"\n}\n# note\nprovider \"A.local/b/D\" {\r\n  version = \"2.0.0\"\r\n  hashes = [\"h1:x\"]\r\n}"
	for _, seed := range []string{two, "\ufeff" + two + "\r\n", `provider "a.local/b/c" { version = "1.0.0" }`, "provider \"a.local/b/\\u0063\" {\nversion = \"1.0.0\"\n}\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		before, err := lockfile.Parse(text)
		if err != nil {
			return
		}
		for addr := range before.Entries {
			after, err := lockfile.Parse(without(text, addr))
			if err != nil {
				t.Fatal(err)
			}
			want := maps.Clone(before.Entries)
			delete(want, addr)
			same := func(a, b lockfile.Entry) bool { return a.Version == b.Version && slices.Equal(a.Hashes, b.Hashes) }
			if after.Text == nil || !maps.EqualFunc(want, after.Entries, same) {
				t.Errorf("without %v:\n%s", addr, after.Text)
			}
		}
	})
}
