package provider

import (
	"encoding/json"
	"net/url"
)

// Services are what a host offers. The record is stored and sent between releases.
type Services struct {
	Freshness
	// URLs are absolute, by service, such as modules.v1.
	URLs map[string]string `json:"urls"`
}

// ProvidersService is the name of the provider registry protocol in discovery documents.
const ProvidersService = "providers.v1"

// WellKnown returns the services of a public registry, and none for any other host.
func WellKnown(host string) Services {
	s := Services{URLs: map[string]string{}}
	if IsPublic(host) {
		s.URLs[ProvidersService] = "https://" + host + "/v1/providers/"
		s.URLs["modules.v1"] = "https://" + host + "/v1/modules/"
	}
	return s
}

// DiscoveryURL returns where a host publishes its services.
func DiscoveryURL(host string) *url.URL {
	return &url.URL{Scheme: "https", Host: host, Path: "/.well-known/terraform.json"}
}

// A Discovery is the document at DiscoveryURL.
type Discovery map[string]json.RawMessage

// Services resolves the document's links against the URL from which it came.
func (d Discovery) Services(at *url.URL) Services {
	services := Services{URLs: map[string]string{}}
	for name, value := range d {
		var link string
		if json.Unmarshal(value, &link) != nil {
			continue // such services are for logging in, which init never does
		}
		if u, err := at.Parse(link); err == nil && u.User == nil && (u.Scheme == "https" || u.Scheme == "http") {
			services.URLs[name] = u.String()
		}
	}
	return services
}
