package schema

import (
	"reflect"
	"strings"

	k8s "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/tfgate/tfgate/policy/drift/internal/field"
)

// DropsZero reports whether the server stores false, 0, "", [] or {} in a field as if it had not been given. It does
// for `hostNetwork: false`, and does not for `allowPrivilegeEscalation: false`. Only the Go types tell the two apart.
// parent is the schema of the map that holds the field.
func DropsZero(kind k8s.GroupVersionKind, parent *Node, path field.Path) bool {
	if parent.IsDictionary() || path[len(path)-1].Kind != field.Member {
		return false
	}
	t, builtIn := scheme.Scheme.AllKnownTypes()[kind]
	if !builtIn {
		return parent.resolved().name != "" && len(path) > 1 || path.Under("metadata") && len(path) == 2
	}
	inMap := false
	for _, step := range path {
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		switch inMap = t.Kind() == reflect.Map; t.Kind() {
		case reflect.Map, reflect.Slice:
			t = t.Elem()
		case reflect.Struct:
			if t = memberType(t, step.Name); t == nil {
				return true
			}
		default:
			return true
		}
	}
	return !inMap && t.Kind() != reflect.Pointer
}

func memberType(t reflect.Type, name string) reflect.Type {
	for f := range t.Fields() {
		tag, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if tag == name {
			return f.Type
		}
		if tag == "" && f.Anonymous && f.Type.Kind() == reflect.Struct {
			if inner := memberType(f.Type, name); inner != nil {
				return inner
			}
		}
	}
	return nil
}

// IsBuiltIn reports whether a kind is one of those in k8s.io/api.
func IsBuiltIn(kind k8s.GroupVersionKind) bool { return scheme.Scheme.Recognizes(kind) }
