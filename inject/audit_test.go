package inject_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/tfgate/tfgate/inject"
)

func TestAudit(t *testing.T) {
	const bare = `{"metadata":{"annotations":{"tfgate.dev/inject":"true"}},"spec":{"containers":[{"name":"cli","image":"tofu","command":["tofu","plan"]}]}}`
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	in, err := inject.New(nil)
	must(err)
	s := inject.Surroundings{Namespace: "a", NamespaceLabels: func(context.Context, string) (map[string]string, error) { return nil, nil }}
	answer, err := in.Mutate(t.Context(), []byte(bare), s)
	must(err)
	operations, err := json.Marshal(answer.Patch)
	must(err)
	patch, err := jsonpatch.DecodePatch(operations)
	must(err)
	injected, err := patch.Apply([]byte(bare))
	must(err)

	for _, c := range []struct{ pod, annotations, want string }{
		{string(injected), `{}`, "{ []}"},
		{strings.ReplaceAll(string(injected), `"image":"tfgate:dev"`, `"image":"mirror.example.com/tfgate:dev"`), `{}`, "{ []}"},
		{bare, `null`, "{ []}"},
		{bare, `{}`, "{missing [it is an executor"},
		{bare, `{"tfgate.dev/last-applied":"{\"version\":1}"}`, "{missing [it is an executor"},
		{string(injected), `{"tfgate.dev/inject":null}`, "{unwanted [the pod no longer asks"},
		{string(injected), `{"tfgate.dev/providers":"cache: false"}`, `{stale [store: has "pod", would get none]}`},
		{string(injected), `{"tfgate.dev/last-applied":"{\"version\":2}"}`, "{stale [tfgate.dev/last-applied is missing, damaged, or from another release"},
		{string(injected), `{"tfgate.dev/profile":"gone"}`, "{stale [it would be refused today: tfgate.dev/profile"},
	} {
		pod, err := jsonpatch.MergePatch([]byte(c.pod), []byte(`{"metadata":{"annotations":`+c.annotations+`}}`))
		must(err)
		if audit, err := in.Audit(t.Context(), pod, s); err != nil || !strings.HasPrefix(fmt.Sprint(audit), c.want) {
			t.Errorf("with %s: got %v, %v; want %s", c.annotations, audit, err, c.want)
		}
	}
}
