package provider

import (
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseAddress(t *testing.T) {
	for text, want := range map[string]string{
		"aws":                           TofuHost + "/hashicorp/aws",
		"DataDog/DataDog":               TofuHost + "/datadog/datadog",
		"Example.com:443/acme/thing":    "example.com/acme/thing",
		"example.com:8443/acme/thing":   "example.com:8443/acme/thing",
		"../acme/thing":                 "",
		"example.com/../thing":          "",
		"example.com/acme/..":           "",
		"-/aws":                         "",
		"a/b/c/d":                       "",
		"":                              "",
		"a/" + strings.Repeat("b", 300): "",
	} {
		got, err := ParseAddress(text, TofuHost)
		if (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%q: got %v, %v; want %q", text, got, err, want)
		}
	}
}

func TestNewest(t *testing.T) {
	list := List{Releases: []Release{{Version: "1.10.0"}, {Version: "2.0.0-rc1"}, {Version: "1.9.0"}}}
	for text, want := range map[string]string{"": "1.10.0", "< 1.10": "1.9.0", "2.0.0-rc1": "2.0.0-rc1", ">= 2": ""} {
		constraint, err := ParseConstraint(text)
		if got := list.Newest(constraint); err != nil || got != want {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestTokens(t *testing.T) {
	got := Tokens([]string{"TF_TOKEN_My__own_example_com=a=b", "TF_TOKEN_=x", "OTHER=y"})
	if diff := cmp.Diff(map[string]string{"my-own.example.com": "a=b"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestDiscoveryLinks(t *testing.T) {
	got := Discovery{"providers.v1": []byte(`"p/"`), "login.v1": []byte(`{}`), "a": []byte(`"file:///x"`), "b": []byte(`"https://u:p@h/"`)}.Services(DiscoveryURL("example.com"))
	if diff := cmp.Diff(map[string]string{"providers.v1": "https://example.com/.well-known/p/"}, got.URLs); diff != "" {
		t.Error(diff)
	}
}

func FuzzParsePackage(f *testing.F) {
	f.Add("example.com:8443/acme/thing/1.0.0-rc1+x/linux_amd64")
	f.Add("h/a/b/99999999999999999999999/linux_amd64")
	f.Add("h/a/b/../linux_amd64")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ParseConstraint(text)
		p, err := ParsePackage(text)
		if err != nil {
			return
		}
		path := p.Path()
		if u, err := url.Parse("http://cache/" + path); err != nil || u.Path != "/"+path {
			t.Errorf("%q changes in a URL", path)
		}
		if !filepath.IsLocal(path) || filepath.Clean(path) != path {
			t.Errorf("%q is not a plain path", path)
		}
		if again, err := ParsePackage(path); err != nil || again != p {
			t.Errorf("%q reads back as %v, %v", path, again, err)
		}
	})
}
