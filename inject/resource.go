package inject

import (
	"cmp"
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tfgate/tfgate/inject/internal/config"
	"github.com/tfgate/tfgate/inject/internal/injection"
	"github.com/tfgate/tfgate/inject/internal/operators"
	"github.com/tfgate/tfgate/inject/internal/pod"
	"github.com/tfgate/tfgate/inject/internal/problem"
	"github.com/tfgate/tfgate/inject/internal/sources"
	"github.com/tfgate/tfgate/inject/internal/spec"
)

// A Query asks for the custom resources of one name.
type Query struct {
	schema.GroupVersionResource
	Kind string
	// Namespace is empty for all namespaces, and for a kind that has none.
	Namespace string
	Name      string
}

// Describes reports whether a kind is an operator's resource.
func (in *Injector) Describes(kind schema.GroupKind) bool {
	_, r := in.config.Described.Resource(kind.Group, kind.Kind)
	return r != nil
}

// ValidateResource checks an operator's resource, given as JSON: its annotations, the operator's own
// rules, and its HCL. For an update, oldJSON is what is stored, and one that changes none of those passes.
func (in *Injector) ValidateResource(ctx context.Context, kind schema.GroupKind, objectJSON, oldJSON []byte, s Surroundings) (Answer, error) {
	var a Answer
	op, r := in.config.Described.Resource(kind.Group, kind.Kind)
	if r == nil {
		return a, errors.New("no operator in tfgate's configuration has the resource " + kind.String())
	}
	object, err := operators.ParseObject(objectJSON)
	if err != nil {
		return a, err
	}
	if oldJSON != nil {
		if old, err := operators.ParseObject(oldJSON); err != nil || r.Unchanged(old, object) {
			return a, err
		}
	}
	names := []string{s.Namespace}
	if r.ClusterScoped {
		names = nil
	}
	if op.Namespace != "" {
		names = append(names, op.Namespace)
	}
	scene, err := in.scene(ctx, s, &a, names...)
	if err != nil {
		return a, err
	}
	scene.Operator, scene.Owner = op, &injection.Owner{Name: object.Name, Annotations: object.Annotations, Elsewhere: op.RunsElsewhere(s.Namespace)}
	settings := injection.CheckOwner(in.config, scene)
	a.add(append(settings.Problems, r.CheckRules(object)...))

	module, err := op.Assemble(r, object, reader(ctx, s))
	if err != nil {
		return a, err
	}
	if module.Remote && !a.Denied() {
		module.Warnings.Warnf("", "admission can't see this resource's module, so it %s", cmp.Or(uncheckedInPod(op), "is checked only in the pod"))
	}
	a.add(module.Warnings)
	if len(module.Files) > 0 {
		module.Whole, module.Engine = module.Whole && !settings.AddsFiles, cmp.Or(module.Engine, s.Engine)
		module.Mounts = settings.Mounts
		for _, finding := range in.checker.Check(ctx, scene.Policy, module.Module).Findings {
			a.Findings = append(a.Findings, module.Locate(finding))
		}
	}
	return a, nil
}

func uncheckedInPod(op *operators.Operator) string {
	if op.Cannot.Intercept == "" {
		return ""
	}
	return "is never checked: tfgate can't stand in front of " + op.Name + "'s CLI"
}

func reader(ctx context.Context, s Surroundings) operators.Reader {
	return operators.Reader{
		ConfigMap: func(name string) (map[string][]byte, error) {
			configMap, err := s.ConfigMap(ctx, name)
			if configMap == nil {
				return nil, err
			}
			return sources.Files(configMap), err
		},
		Resource: func(r *operators.Resource, name string) (*operators.Object, error) {
			return find(ctx, s, r, operators.Claim{Namespace: s.Namespace, Name: name})
		},
	}
}

// find returns the resource that a claim names, or nil.
func find(ctx context.Context, s Surroundings, r *operators.Resource, claim operators.Claim) (*operators.Object, error) {
	if claim.Name == "" {
		return nil, nil
	}
	query := Query{GroupVersionResource: schema.GroupVersionResource{Group: r.Group, Version: r.Version, Resource: r.Plural}, Kind: r.Kind, Name: claim.Name}
	if !r.ClusterScoped {
		query.Namespace = claim.Namespace
	}
	found, err := s.Resources(ctx, query)
	for _, text := range found {
		if object, err := operators.ParseObject(text); err != nil || claim.UID == "" || claim.UID == string(object.UID) {
			return object, err
		}
	}
	return nil, err
}

// operatorScene follows an operator's pod to its resource, whose namespace then chooses the policy.
// A pod that is refused outright has no scene, and the answer says why.
func (in *Injector) operatorScene(ctx context.Context, s Surroundings, a *Answer, op *operators.Operator, p *pod.Pod) (scene injection.Scene, refused bool, err error) {
	var problems problem.List
	defer func() { a.add(problems) }()
	object, err := findOwner(ctx, s, op, p, &problems)
	if err != nil {
		return scene, false, err
	}
	if object == nil {
		scene, err = in.scene(ctx, s, a, s.Namespace)
		return scene, false, err
	}
	owner := &corev1.ObjectReference{APIVersion: object.APIVersion, Kind: object.Kind, Namespace: object.Namespace, Name: object.Name, UID: object.UID}
	home := cmp.Or(object.Namespace, s.Namespace)
	if home == s.Namespace || s.Namespace == op.Namespace {
		scene, err = in.scene(ctx, s, a, home, s.Namespace)
		scene.Owner = &injection.Owner{Title: object.Kind + "/" + object.Name + " ", Annotations: object.Annotations, Elsewhere: home != s.Namespace}
		a.Owner = owner
		return scene, false, err
	}
	// The claim is not believed. Where believing it would make a difference, going on would leave that out in silence.
	claimed, claimedErr := in.scene(ctx, s, new(Answer), home, s.Namespace)
	var own Answer
	scene, err = in.scene(ctx, s, &own, s.Namespace)
	if err = errors.Join(err, claimedErr); err != nil {
		return scene, false, err
	}
	if len(spec.Keys(object.Annotations)) == 0 && in.config.SameTerms(claimed.Namespaces, scene.Namespaces) && injection.SamePolicy(claimed.Policy, scene.Policy) {
		a.Findings = append(a.Findings, own.Findings...)
		return scene, false, nil
	}
	problems.Errorf("", "this pod names a %s of another namespace, which tfgate believes only in the operator's own; "+
		"the platform team names that one in operators.%s.namespace", object.Kind, op.Name)
	if op.Namespace == "" { // it may well be the operator's pod. The Event holds only the fixed text above.
		a.Owner = owner
	}
	return injection.Scene{}, true, nil
}

func findOwner(ctx context.Context, s Surroundings, op *operators.Operator, p *pod.Pod, problems *problem.List) (*operators.Object, error) {
	if op.Pod.Owner == nil {
		return nil, nil
	}
	r := &op.Resources[0]
	object, err := find(ctx, s, r, op.Claim(p, s.Namespace))
	switch {
	case apierrors.IsForbidden(err) && spec.Asks(p.Metadata.Annotations): // it came by its annotations, so the component may not be installed
		problems.Warnf("", "tfgate may not read this pod's %s, so it inherits nothing; install the component for %s", r.Kind, op.Name)
		return nil, nil
	case err == nil && object == nil && s.Namespace == op.Namespace:
		problems.Errorf("", "this pod's %s was not found, so the policy that it is under can't be told; create the %[1]s again", r.Kind)
	case err == nil && object == nil:
		problems.Warnf("", "this looks like a pod of %s, but its %s was not found, so it inherits nothing", op.Name, r.Kind)
	}
	return object, err
}

// scene reads some namespaces, of which the first with a policy label chooses the policy. A label that
// names no policy denies the object, which is then checked under the default so that the answer holds its other problems.
func (in *Injector) scene(ctx context.Context, s Surroundings, a *Answer, namespaces ...string) (scene injection.Scene, err error) {
	name, home := "", ""
	for i, namespace := range namespaces {
		if i > 0 && namespace == home {
			continue
		}
		labels, err := s.NamespaceLabels(ctx, namespace)
		if err != nil {
			return scene, err
		}
		scene.Namespaces = append(scene.Namespaces, config.Namespace{Name: namespace, Labels: labels})
		name, home = cmp.Or(name, labels[spec.LabelPolicy]), cmp.Or(home, namespace)
	}
	if scene.Policy, err = in.Policy(cmp.Or(s.Policy, name), home, s.Now); err != nil {
		a.add(problem.List{{Path: "namespace label " + spec.LabelPolicy, Message: err.Error()}})
		scene.Policy, err = in.Policy("", home, s.Now)
	}
	return scene, err
}
