package drift_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"

	"github.com/tfgate/tfgate/policy/drift"
)

// What needs a server's own managedFields and schemas is tested in test/integration.

func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var thing = schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Thing"}

const openAPI = `{"components":{"schemas":{"Thing":{"x-kubernetes-group-version-kind":[{"group":"example.com","version":"v1","kind":"Thing"}],
	"properties":{"metadata":{},"spec":{"x-kubernetes-preserve-unknown-fields":true,"additionalProperties":true,"properties":{
		"size":{"x-kubernetes-int-or-string":true},"set":{"x-kubernetes-list-type":"set"},
		"keyed":{"x-kubernetes-list-type":"map","x-kubernetes-list-map-keys":["a"]}}}}}}}}`

func comparer(t testing.TB) *drift.Comparer {
	c, err := drift.New(drift.Options{Get: func(_ context.Context, path string) ([]byte, error) {
		if strings.HasPrefix(path, "/openapi/") {
			return []byte(openAPI), nil
		}
		return nil, errors.New("no autoscalers")
	}})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func stored(applied, live string) []byte {
	annotation, _ := json.Marshal(`{"spec":` + applied + `}`)
	return fmt.Appendf(nil, `{"metadata":{"name":"a","resourceVersion":"7","annotations":{%q:%s}},"spec":%s}`, corev1.LastAppliedConfigAnnotation, annotation, live)
}

func TestEqualValues(t *testing.T) {
	for _, c := range []struct {
		field, applied, live string
		same                 bool
	}{
		{"size", `0.5`, `"500m"`, true},
		{"size", `"1Gi"`, `"1024Mi"`, true},
		{"size", `"1G"`, `"1Gi"`, false},
		{"size", `"25%"`, `"25"`, false},
		{"size", `"1e2147483647"`, `"1"`, false}, // would never end if it were expanded
		{"other", `"0.5"`, `"500m"`, false},
		{"other", `80`, `"80"`, false},
		{"other", `1e3`, `1000.0`, true},
		{"other", `9007199254740993`, `9007199254740992`, false},
		{"other", `null`, `"default"`, true},
		{"other", `{"limits":{"cpu":1}}`, `{"limits":{"cpu":"1000m"}}`, true},
		{"other", `["a","b"]`, `["b","a"]`, false},
		{"set", `["a","b"]`, `["b","a"]`, true},
		{"keyed", `[{"a":1,"b":1},{"a":1,"b":2},{"a":2}]`, `[{"a":2},{"a":1,"b":1},{"a":1,"b":2}]`, true},
		{"keyed", `[{"a":1,"b":1},{"a":1,"b":2}]`, `[{"a":1,"b":1}]`, false},
	} {
		wrap := func(value string) string { return fmt.Sprintf("{%q:%s}", c.field, value) }
		result, err := comparer(t).Compare(t.Context(), thing, stored(wrap(c.applied), wrap(c.live)), nil)
		if err != nil || (len(result.Fields) == 0) != c.same {
			t.Errorf("%s: %s and %s: got %v, %v", c.field, c.applied, c.live, result.Fields, err)
		}
	}
}

func value(depth int) *rapid.Generator[any] {
	scalar := rapid.SampledFrom([]any{"", "x", "y", 0, 1, true, false})
	if depth == 0 {
		return scalar
	}
	return rapid.OneOf(scalar, rapid.SliceOfN(value(depth-1), 0, 2).AsAny(), rapid.MapOfN(rapid.SampledFrom([]string{"a", "b"}), value(depth-1), 0, 2).AsAny())
}

func spec(t *rapid.T, label string) string {
	keyed := []any{}
	for _, key := range rapid.SliceOfDistinct(rapid.IntRange(1, 4), rapid.ID).Draw(t, label) {
		keyed = append(keyed, map[string]any{"a": key, "b": value(1).Draw(t, label)})
	}
	text, _ := json.Marshal(map[string]any{"keyed": keyed, "set": rapid.SliceOfDistinct(rapid.IntRange(1, 4), rapid.ID).Draw(t, label), "other": value(3).Draw(t, label)})
	return string(text)
}

func TestAPatchLeavesNoDrift(t *testing.T) {
	c := comparer(t)
	rapid.Check(t, func(rt *rapid.T) {
		object := stored(spec(rt, "applied"), spec(rt, "live"))
		result, err := c.Compare(t.Context(), thing, object, nil)
		if err != nil || (result.Patch == nil) != (result.Fields == nil) {
			rt.Fatalf("got %v with the patch %s, %v", result.Fields, result.Patch, err)
		}
		if result.Patch == nil {
			return
		}
		fixed, err := jsonpatch.MergePatch(object, result.Patch)
		if err != nil || !strings.Contains(string(result.Patch), `"resourceVersion":"7"`) {
			rt.Fatalf("the patch %s: %v", result.Patch, err)
		}
		if after, err := c.Compare(t.Context(), thing, fixed, nil); err != nil || after.Fields != nil {
			rt.Fatalf("%s with %s leaves %v, %v", object, result.Patch, after.Fields, err)
		}
	})
}

// Whatever an object holds, comparing it ends, and shows nothing of a Secret.
func FuzzCompare(f *testing.F) {
	f.Add(`{"stringData":{"a":"hunter"},"data":[1]}`, `{"f:data":{".":{},"f:a":{},"k:{":{}}}`, `{"a":"hunter"}`)
	f.Add(`{"data":[{"a":"hunter"},null],"metadata":1}`, `{"f:stringData":{"f:a":{}}}`, `[{"b":"hunter"},{}]`)
	f.Add(`{"data":hunter`, `null`, `{"a":{"b":"hunter"}}`)
	c, secret := comparer(f), corev1.SchemeGroupVersion.WithKind("Secret")
	f.Fuzz(func(t *testing.T, applied, owned, data string) {
		annotation, _ := json.Marshal(applied)
		object := func(data string) []byte {
			return fmt.Appendf(nil, `{"metadata":{"name":"a","annotations":{%q:%s},"managedFields":[{"manager":"kubectl-edit","fieldsV1":%s},
				{"manager":"kubectl","operation":"Apply","fieldsV1":%[3]s}]},"data":%s}`, corev1.LastAppliedConfigAnnotation, annotation, owned, data)
		}
		alone, _ := c.Compare(t.Context(), secret, object(data), nil)
		beside, _ := c.Compare(t.Context(), secret, object(data), []byte(applied))
		edits, _, _ := c.Edits(t.Context(), drift.Update{Kind: secret, Old: object(data), New: object("{}"), Manager: "kubectl-edit"})
		for _, field := range append(append(alone.Fields, beside.Fields...), edits...) {
			if strings.HasPrefix(field.Path, "data") && (field.Manifest != nil || field.Applied != nil || field.Live != nil) {
				t.Errorf("shown: %s", field)
			}
		}
	})
}
