package injection

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tfgate/tfgate/inject/internal/install"
	"github.com/tfgate/tfgate/inject/internal/spec"
)

// record is the last-applied annotation. It holds names only: scripts and variables may be secret.
// Stored pods keep it for ever, so a change of meaning needs a new version.
type record struct {
	Version    int        `json:"version"`
	Phase      spec.Phase `json:"phase,omitempty"`
	Containers []string   `json:"containers"`
	Volumes    []string   `json:"volumes,omitempty"`
	Hooks      []string   `json:"hooks,omitempty"`
	Local      []string   `json:"local,omitempty"`
	Store      string     `json:"store,omitempty"`
	Policy     string     `json:"policy"`
	Digest     string     `json:"digest"`
}

const recordVersion = 1

func (d *Decision) summary() record {
	r := record{Version: recordVersion, Phase: d.phase, Policy: d.Policy.Name()}
	for _, c := range d.Executors {
		r.Containers = append(r.Containers, c.Name)
	}
	for _, v := range d.Settings.Volumes {
		r.Volumes = append(r.Volumes, v.Value.Name)
	}
	for _, h := range d.Settings.Hooks {
		r.Hooks = append(r.Hooks, h.Value.Name)
	}
	for _, l := range d.Settings.Local {
		r.Local = append(r.Local, l.Value.Source)
	}
	if d.hasSidecar() {
		r.Store = install.PodStore
	} else if d.Settings.Cache {
		r.Store = install.NodeStore
	}
	return r
}

// record returns the annotation's value. Its digest covers the injected images, settings, volumes and mounts.
func (d *Decision) record(own []corev1.Container) (string, error) {
	covered := struct {
		Programs [][]string
		Volumes  []corev1.Volume
		Mounts   []corev1.VolumeMount
	}{Volumes: append(d.Volumes(), d.ownVolumes()...), Mounts: d.Mounts()}
	for i := range own {
		if c := &own[i]; c.Args != nil { // the others are described by the runner's settings
			covered.Programs = append(covered.Programs, append([]string{c.Image}, c.Args...))
		}
	}
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(&covered); err != nil {
		return "", err
	}
	r := d.summary()
	r.Digest = "sha256:" + hex.EncodeToString(hash.Sum(nil))
	text, err := json.Marshal(&r)
	return string(text), err
}

// Explain says what was decided and why, a line each.
func (d *Decision) Explain() []string {
	var lines []string
	if d.Operator != nil {
		lines = append(lines, "made by "+d.Operator.Name)
	}
	if d.Owner != nil {
		lines = append(lines, "inherits from "+strings.TrimSpace(d.Owner.Title))
	}
	if d.Skipped != "" {
		return append(lines, "not injected: "+d.Skipped)
	}
	if d.optOut {
		lines = append(lines, fmt.Sprintf(`%s is "false", but the platform's policy and mandatory settings apply`, spec.KeyInject))
	}
	for _, c := range d.Executors {
		lines = append(lines, fmt.Sprintf("%s runs the CLI: %s", c, c.Why))
	}
	r := d.summary()
	if d.phase == "" {
		lines = append(lines, "phase unknown: "+d.phaseWhy)
	} else {
		lines = append(lines, fmt.Sprintf("phase %s, %s", d.phase, d.phaseWhy))
	}
	if r.Volumes != nil {
		lines = append(lines, "volumes: "+strings.Join(r.Volumes, ", "))
	}
	if r.Hooks != nil {
		lines = append(lines, "hooks: "+strings.Join(r.Hooks, ", "))
	}
	if r.Local != nil {
		lines = append(lines, "local providers: "+strings.Join(r.Local, ", "))
	}
	if r.Store == "" {
		lines = append(lines, "provider cache: off")
	} else {
		lines = append(lines, "provider cache: "+r.Store+" store")
	}
	if share := d.Settings.Share; share != nil {
		lines = append(lines, "shared providers: "+cmp.Or(strings.Join(share.Only, ", "), "all"))
	}
	return append(lines, "policy: "+r.Policy)
}
