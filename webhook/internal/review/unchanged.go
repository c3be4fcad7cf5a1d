package review

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
)

// Unchanged reports whether an update of a workload or a ConfigMap leaves all that is checked as it
// was. Such an update always passes, so that a tightened policy strands no finalizer. The
// registration's matchConditions make the same test, so that it holds during an outage too.
func Unchanged(o Object, old []byte) (bool, error) {
	if o.Kind == ConfigMap {
		return configMapUnchanged(o.JSON, old)
	}
	after, err := openWorkload(o)
	if err != nil {
		return false, err
	}
	before, err := openWorkload(Object{o.Kind, old})
	if err != nil || !maps.Equal(before.annotations, after.annotations) {
		return false, err
	}
	var was, is checkedTemplate
	if json.Unmarshal(before.template, &was) != nil || json.Unmarshal(after.template, &is) != nil {
		return before.template == nil && after.template == nil, nil
	}
	return reflect.DeepEqual(was, is), nil
}

// checkedTemplate leaves out what schedulers and queues change, such as a suspended Job's nodeSelector.
// The API server writes both versions of an object in the same way, so bytes can be compared.
type checkedTemplate struct {
	Spec struct {
		Containers     json.RawMessage `json:"containers"`
		InitContainers json.RawMessage `json:"initContainers"`
		Volumes        json.RawMessage `json:"volumes"`
	} `json:"spec"`
}

func configMapUnchanged(updated, old []byte) (bool, error) {
	after, err := ParseConfigMap(updated)
	if err != nil {
		return false, err
	}
	before, err := ParseConfigMap(old)
	if err != nil {
		return false, err
	}
	return isLabelled(before) && maps.Equal(before.Data, after.Data) && maps.EqualFunc(before.BinaryData, after.BinaryData, bytes.Equal), nil
}
