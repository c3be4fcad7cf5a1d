package inject

import "k8s.io/apimachinery/pkg/runtime/schema"

// Operators returns the kinds of resource of each described operator, by its name. The main kind comes first.
func (in *Injector) Operators() map[string][]Query {
	all := map[string][]Query{}
	for _, op := range in.config.Described {
		all[op.Name] = nil
		for _, r := range op.Resources {
			resource := schema.GroupVersionResource{Group: r.Group, Version: r.Version, Resource: r.Plural}
			all[op.Name] = append(all[op.Name], Query{GroupVersionResource: resource, Kind: r.Kind})
		}
	}
	return all
}
