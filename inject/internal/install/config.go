package install

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"time"
)

// CSIDriver is the name of the node store's CSI driver.
const CSIDriver = "store.tfgate.dev"

// The values of Config.Store.
const (
	PodStore  = "pod"
	NodeStore = "node"
)

// Config is the cache key of the platform's configuration. The zero value is a good default.
// It is copied into pods, where tenants can read it, so it holds no secrets.
type Config struct {
	// Store is PodStore, the default, or NodeStore.
	Store string `json:"store,omitempty"`
	// ClaimName is a PersistentVolumeClaim that holds the pod store in place of an emptyDir.
	ClaimName string `json:"claimName,omitempty"`
	// Required fails an init when the cache fails, where it would otherwise go on without it.
	Required bool `json:"required,omitempty"`
	// MaxSize caps each store.
	MaxSize Size `json:"maxSize,omitempty"`
	// TTL is how long a list of versions is used before upstream is asked again.
	TTL Duration `json:"ttl,omitempty"`
	// Hosts are the registries whose providers are cached.
	Hosts []string `json:"hosts,omitempty"`
	// Mirrors are network mirrors that are asked in place of registries.
	Mirrors []Mirror `json:"mirrors,omitempty"`
	// CABundle holds PEM roots that are trusted upstream beside the system's.
	CABundle string `json:"caBundle,omitempty"`
	// Proxy is the URL of an HTTP proxy for upstream, and NoProxy the hosts that bypass it.
	Proxy   string   `json:"proxy,omitempty"`
	NoProxy []string `json:"noProxy,omitempty"`
	// ClusterURL is the cluster cache, which sidecars and nodes ask first.
	ClusterURL string `json:"clusterURL,omitempty"`
	// ClusterOnly forbids sidecars and nodes to go upstream when the cluster cache is down.
	ClusterOnly bool `json:"clusterOnly,omitempty"`
	// Prefetch lists what the cluster cache and the node stores fetch before anyone asks.
	Prefetch []Prefetch `json:"prefetch,omitempty"`
}

// A Mirror is a server of the provider network mirror protocol.
type Mirror struct {
	URL string `json:"url"`
	// Hosts are the registries it stands in for. None means all of Config.Hosts.
	Hosts []string `json:"hosts,omitempty"`
}

// A Prefetch names the newest version of a provider that meets a constraint.
type Prefetch struct {
	// Source is a provider's address. One with no host stands for both public registries.
	Source  string `json:"source"`
	Version string `json:"version,omitempty"`
}

// PublicHosts returns the default registries of OpenTofu and Terraform.
func PublicHosts() []string { return []string{tofuHost, terraformHost} }

const (
	tofuHost      = "registry.opentofu.org"
	terraformHost = "registry.terraform.io"
)

// WithDefaults returns c with a value for everything that was left out.
func (c Config) WithDefaults() Config {
	if c.Store == "" {
		c.Store = PodStore
	}
	if c.MaxSize == 0 {
		c.MaxSize = 10 << 30
	}
	if c.TTL == 0 {
		c.TTL = Duration(time.Minute)
	}
	if len(c.Hosts) == 0 {
		c.Hosts = PublicHosts()
	}
	return c
}

// Settings are the part of Config that the runner needs.
type Settings struct {
	Required bool `json:"required,omitempty"`
	// Hosts is Config.Hosts. None means PublicHosts.
	Hosts []string `json:"hosts,omitempty"`
	// ClusterOnly keeps the CLI from going to Hosts itself.
	ClusterOnly bool `json:"clusterOnly,omitempty"`
}

// Settings returns what the runner needs.
func (c Config) Settings() Settings {
	return Settings{Required: c.Required, Hosts: slices.Clone(c.Hosts), ClusterOnly: c.ClusterOnly}
}

// SidecarArgs returns the arguments after /tfgate for the sidecar.
func (c Config) SidecarArgs(storeDir string) []string {
	c.Store, c.ClaimName, c.Required, c.Prefetch = "", "", false, nil
	text, _ := json.Marshal(c) // strings, numbers and lists always encode
	return []string{"cache", "sidecar", "--store=" + filepath.Clean(storeDir), "--settings=" + string(text)}
}

// ReadyArgs returns the arguments after /tfgate for the sidecar's startup probe.
func ReadyArgs(storeDir string) []string {
	return []string{"cache", "ready", "--store=" + filepath.Clean(storeDir)}
}
