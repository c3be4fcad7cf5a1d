package scan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tfgate/tfgate/cmd/tfgate/internal/api"
	"github.com/tfgate/tfgate/cmd/tfgate/internal/manifest"
)

// A batch is objects of one kind to read.
type batch struct {
	resource  api.Resource
	namespace string // empty for all
	// wanted is nil for every object.
	wanted map[key]wish
	// again is set for objects that were first read in another version.
	again bool
}

type key struct{ namespace, name string }

// A wish is for one object. Its manifest may be nil.
type wish struct {
	manifest []byte
	// fallback is the result to report if the object can't be read again.
	fallback *finding
}

// batches gathers objects by kind and namespace, in the order they first come.
type batches struct {
	list  []*batch
	index map[place]*batch
}

type place struct {
	resource  api.Resource
	namespace string
}

func (b *batches) add(r api.Resource, k key, w wish, again bool) {
	at := place{r, k.namespace}
	if b.index[at] == nil {
		if b.index == nil {
			b.index = map[place]*batch{}
		}
		b.index[at] = &batch{resource: r, namespace: k.namespace, wanted: map[key]wish{}, again: again}
		b.list = append(b.list, b.index[at])
	}
	b.index[at].wanted[k] = w
}

// A target is one argument: a kind, and a name or none.
type target struct {
	resource api.Resource
	name     string
	matched  bool
}

// plan works out what to read.
func (s *scanner) plan() ([]*batch, error) {
	targets, err := s.targets()
	if err != nil {
		return nil, err
	}
	if len(targets) == 0 && s.Manifests == nil {
		for version, err := range s.catalog.Failed {
			// The metrics APIs are the ones that are most often down, and hold nothing that is applied.
			if !strings.HasSuffix(version.Group, "metrics.k8s.io") {
				s.unchecked("API group "+version.String(), err)
			}
		}
		for _, r := range s.catalog.Appliable() {
			if r.Namespaced || s.AllNamespaces {
				targets = append(targets, &target{resource: r})
			}
		}
	}
	var planned batches
	if err := s.planManifests(&planned, targets); err != nil {
		return nil, err
	}
	for _, t := range targets {
		namespace := s.Namespace
		if !t.resource.Namespaced || s.AllNamespaces {
			namespace = ""
		}
		switch {
		case t.matched:
		case s.Manifests != nil:
			return nil, fmt.Errorf("the manifests hold no %s", strings.TrimSpace(t.resource.Kind+" "+t.name))
		case t.name == "":
			planned.list = append(planned.list, &batch{resource: t.resource, namespace: namespace})
		case t.resource.Namespaced && s.AllNamespaces:
			return nil, fmt.Errorf("%s/%s is a name within a namespace; use -n, not -A", t.resource.Kind, t.name)
		default:
			planned.add(t.resource, key{namespace, t.name}, wish{}, false)
		}
	}
	return planned.list, nil
}

func (s *scanner) targets() ([]*target, error) {
	var targets []*target
	for _, arg := range s.Targets {
		kind, name, named := strings.Cut(arg, "/")
		r, ok := s.catalog.Named(kind)
		switch {
		case named && name == "":
			return nil, fmt.Errorf("%q has no name after the slash; write KIND/NAME, or KIND for all", arg)
		case !ok && len(s.catalog.Failed) > 0:
			return nil, fmt.Errorf("the server shows no kind %q, but some of its API groups do not answer; see `kubectl get apiservices`", kind)
		case !ok:
			return nil, fmt.Errorf("the server has no kind %q; write KIND/NAME with a kind from `kubectl api-resources`", kind)
		}
		if _, err := r.Path(s.Namespace, name); err != nil {
			return nil, err
		}
		targets = append(targets, &target{resource: r, name: name})
	}
	return targets, nil
}

// planManifests takes the objects that the targets pick, or all if there are none. Of two with one name the later
// counts, as it does for `kubectl apply`.
func (s *scanner) planManifests(planned *batches, targets []*target) error {
	for _, o := range s.Manifests {
		kind, k, err := identify(o)
		if err != nil {
			return fmt.Errorf("%s: %w", o.Place(), err)
		}
		picked := len(targets) == 0
		for _, t := range targets {
			if t.resource.GroupKind() == kind.GroupKind() && (t.name == "" || t.name == k.name) {
				picked, t.matched = true, true
			}
		}
		if !picked {
			continue
		}
		r, served := s.catalog.Kind(kind)
		_, known := s.catalog.Kind(kind.GroupKind().WithVersion(""))
		switch {
		case k.name == "":
			s.unchecked(o.Place(), errors.New("it has no name to look it up by"))
		case !served && (known || s.catalog.Failed[kind.GroupVersion()] != nil):
			s.unchecked(title(kind, k), cmp.Or(s.catalog.Failed[kind.GroupVersion()], fmt.Errorf("the server does not serve %s; bring the manifest up to date", kind.GroupVersion())))
		case !served:
			s.missing(kind, k, fmt.Sprintf("the server has no kind %s in %s", kind.Kind, kind.GroupVersion()))
		case !r.Namespaced:
			planned.add(r, key{name: k.name}, wish{manifest: o.JSON}, false)
		case s.NamespaceGiven && k.namespace != "" && k.namespace != s.Namespace:
			return fmt.Errorf("%s is in namespace %q, not %q; leave -n out", o.Place(), k.namespace, s.Namespace)
		default:
			planned.add(r, key{cmp.Or(k.namespace, s.Namespace), k.name}, wish{manifest: o.JSON}, false)
		}
	}
	return nil
}

func identify(o manifest.Object) (schema.GroupVersionKind, key, error) {
	var top struct {
		metav1.TypeMeta
		Metadata struct {
			Name      string `json:"name"`
			Namespace string `json:"namespace"`
		} `json:"metadata"`
	}
	if err := json.Unmarshal(o.JSON, &top); err != nil {
		return schema.GroupVersionKind{}, key{}, errors.New("its name and namespace must be strings; quote them")
	}
	version, err := schema.ParseGroupVersion(top.APIVersion)
	return version.WithKind(top.Kind), key{top.Metadata.Namespace, top.Metadata.Name}, err
}
