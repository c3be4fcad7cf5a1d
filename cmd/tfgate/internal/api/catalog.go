package api

import (
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
)

// A Catalog is the kinds that a server has.
type Catalog struct {
	// Failed holds the API groups that could not say what kinds they have.
	Failed map[schema.GroupVersion]error
	// served is in the server's order of groups, each with its preferred version first.
	served []served
}

type served struct {
	Resource
	names, verbs []string
}

// Discover fails only if the server lists no group at all.
func (c *Client) Discover() (*Catalog, error) {
	groups, lists, err := c.discovery.ServerGroupsAndResources()
	catalog := &Catalog{}
	if partial, ok := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); ok {
		catalog.Failed = partial.Groups
	} else if err != nil {
		return nil, err
	}
	byVersion := map[string][]metav1.APIResource{}
	for _, list := range lists {
		byVersion[list.GroupVersion] = list.APIResources
	}
	for _, group := range groups {
		others := slices.DeleteFunc(slices.Clone(group.Versions), func(v metav1.GroupVersionForDiscovery) bool { return v == group.PreferredVersion })
		for _, version := range slices.Insert(others, 0, group.PreferredVersion) {
			for _, r := range byVersion[version.GroupVersion] {
				if strings.Contains(r.Name, "/") {
					continue
				}
				kind := schema.GroupVersionKind{Group: group.Name, Version: version.Version, Kind: r.Kind}
				catalog.served = append(catalog.served, served{Resource{kind, r.Name, r.Namespaced},
					append([]string{r.Name, r.SingularName, strings.ToLower(r.Kind)}, r.ShortNames...), r.Verbs})
			}
		}
	}
	return catalog, nil
}

// Appliable returns every kind that can be listed and patched, once. Nobody applies Events, and there are many.
func (c *Catalog) Appliable() []Resource {
	var found []Resource
	seen := map[schema.GroupKind]bool{{Kind: "Event"}: true, {Group: "events.k8s.io", Kind: "Event"}: true}
	for _, s := range c.served {
		if !seen[s.GroupKind()] && slices.Contains(s.verbs, "list") && slices.Contains(s.verbs, "patch") {
			found, seen[s.GroupKind()] = append(found, s.Resource), true
		}
	}
	return found
}

// Kind finds a kind in one version, or with no version, in the preferred one.
func (c *Catalog) Kind(kind schema.GroupVersionKind) (Resource, bool) {
	for _, s := range c.served {
		if s.GroupKind() == kind.GroupKind() && (kind.Version == "" || kind.Version == s.Version) {
			return s.Resource, true
		}
	}
	return Resource{}, false
}

// Named finds a kind by any name that kubectl takes: hpa, Deployment, deployments.apps, deployments.v1.apps.
func (c *Catalog) Named(text string) (Resource, bool) {
	name, group, qualified := strings.Cut(strings.ToLower(text), ".")
	for _, s := range c.served {
		if name != "" && slices.Contains(s.names, name) && (!qualified || group == s.Group || group == s.Version+"."+s.Group) {
			return s.Resource, true
		}
	}
	return Resource{}, false
}
