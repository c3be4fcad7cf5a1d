package hook

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/http/httpproxy"

	"github.com/tfgate/tfgate/inject/internal/problem"
)

// A Request is the call that an http hook makes. Its body is the run's Facts, as JSON.
type Request struct {
	URL    string `json:"url"`
	Method string `json:"method,omitempty"` // POST by default
	// Headers are sent as written. HeadersFromEnv maps a header to the variable that holds its value.
	Headers        map[string]string `json:"headers,omitempty"`
	HeadersFromEnv map[string]string `json:"headersFromEnv,omitempty"`
	// AcceptedStatuses are those that count as success: any 2xx by default.
	AcceptedStatuses []int `json:"acceptedStatuses,omitempty"`
	// SendPlan adds the whole plan, secrets and all, to the body of a post-plan hook.
	SendPlan bool `json:"sendPlan,omitempty"`
}

var methods = []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodGet, http.MethodHead, http.MethodDelete}

// An httpCall never repeats its URL, its headers or the answer's body, any of which may hold a secret.
type httpCall struct {
	*Request
	postPlan  bool
	transport *http.Transport
}

func newHTTP(spec Spec) Action {
	if spec.HTTP == nil {
		return nil
	}
	return &httpCall{Request: spec.HTTP, postPlan: spec.At(PostPlan)}
}

func (h *httpCall) hasBody() bool { return h.Method != http.MethodGet && h.Method != http.MethodHead }

func (h *httpCall) Validate(path string) (problems problem.List) {
	switch u, err := url.Parse(h.URL); {
	case h.URL == "":
		problems.Errorf(path+".url", "is missing; give the address to call, such as https://hooks.example.com/run")
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		problems.Errorf(path+".url", "is not an http or https URL; write it in full, such as https://hooks.example.com/run")
	case !isPort(cmp.Or(u.Port(), "80")):
		problems.Errorf(path+".url", "has a port that is out of range; use 1 to 65535")
	case u.User != nil:
		problems.Warnf(path+".url", "holds credentials that anyone who can read the pod can see; send them with headersFromEnv")
	}
	if h.Method != "" && !slices.Contains(methods, h.Method) {
		problems.Errorf(path+".method", "%s is not a method; %s", problem.Quote(h.Method), problem.Suggest(h.Method, methods))
	}
	seen := map[string]bool{}
	header := func(field, name string) string {
		at := problem.Field(path+field, name)
		if !httpguts.ValidHeaderFieldName(name) {
			problems.Errorf(at, "is not a header's name; use letters, digits and -")
		} else if seen[strings.ToLower(name)] {
			problems.Errorf(at, "this header is set twice; keep one")
		}
		seen[strings.ToLower(name)] = true
		return at
	}
	for _, name := range slices.Sorted(maps.Keys(h.Headers)) {
		if at := header(".headers", name); !httpguts.ValidHeaderFieldValue(h.Headers[name]) {
			problems.Errorf(at, "holds a line break or a control character; keep it to one line")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(h.HeadersFromEnv)) {
		if at := header(".headersFromEnv", name); !IsVariableName(h.HeadersFromEnv[name]) {
			problems.Errorf(at, "must be the name of a variable, such as API_TOKEN, with no $; the variable holds the header's whole value")
		}
	}
	for i, status := range h.AcceptedStatuses {
		if status < 200 || status > 599 {
			problems.Errorf(problem.Index(path+".acceptedStatuses", i), "%d is not a final HTTP status; use 200 to 599", status)
		}
	}
	if h.SendPlan && (!h.postPlan || !h.hasBody()) {
		problems.Errorf(path+".sendPlan", "needs a post-plan hook and a method with a body, such as POST; change those, or remove it")
	}
	return problems
}

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}

func (h *httpCall) Run(ctx context.Context, run Run) error {
	request, err := h.request(ctx, run)
	if err != nil {
		return err
	}
	if h.transport == nil {
		h.transport = &http.Transport{DisableKeepAlives: true, Proxy: proxyFor(run)}
		if request.URL.Scheme == "https" {
			h.transport.TLSClientConfig = &tls.Config{RootCAs: trustedRoots(run.Getenv("SSL_CERT_FILE"))}
		}
	}
	// Redirects are not followed: they would carry the headers to a host that the spec doesn't name.
	response, err := h.transport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("calling %s: %w", request.URL.Host, err)
	}
	response.Body.Close()
	status := response.StatusCode
	answer := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", request.URL.Host, status, http.StatusText(status)))
	if slices.Contains(h.AcceptedStatuses, status) || len(h.AcceptedStatuses) == 0 && status/100 == 2 {
		fmt.Fprintln(run.Output, answer)
		return nil
	}
	return errors.New(answer)
}

func (h *httpCall) request(ctx context.Context, run Run) (*http.Request, error) {
	body, err := h.body(run)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, cmp.Or(h.Method, http.MethodPost), h.URL, body)
	if err != nil {
		return nil, errors.New("its URL or method is not valid")
	}
	request.Header.Set("User-Agent", "tfgate")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	for name, value := range h.Headers {
		request.Header.Set(name, value)
	}
	for _, name := range slices.Sorted(maps.Keys(h.HeadersFromEnv)) {
		variable := h.HeadersFromEnv[name]
		value := strings.TrimSpace(run.Getenv(variable)) // a Secret often ends in a line break
		if value == "" {
			return nil, fmt.Errorf("header %s needs the variable %s, which is not set; set it in the container, or export it from an earlier hook", name, variable)
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("header %s can't take the value of %s, which holds a line break or a control character", name, variable)
		}
		request.Header.Set(name, value)
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return request, nil
}

func (h *httpCall) body(run Run) (io.Reader, error) {
	if !h.hasBody() {
		return nil, nil
	}
	body := struct {
		Facts
		Plan json.RawMessage `json:"plan,omitempty"`
	}{Facts: run.Facts}
	if h.SendPlan && run.PlanJSON != "" {
		var err error
		if body.Plan, err = os.ReadFile(run.PlanJSON); err != nil {
			return nil, fmt.Errorf("reading the plan: %w", err)
		}
	}
	text, err := json.Marshal(body)
	return bytes.NewReader(text), err
}

// proxyFor reads the proxy variables from the hook's environment, which is not the process's own.
func proxyFor(run Run) func(*http.Request) (*url.URL, error) {
	get := func(name string) string { return cmp.Or(run.Getenv(name), run.Getenv(strings.ToLower(name))) }
	choose := (&httpproxy.Config{HTTPProxy: get("HTTP_PROXY"), HTTPSProxy: get("HTTPS_PROXY"), NoProxy: get("NO_PROXY")}).ProxyFunc()
	return func(r *http.Request) (*url.URL, error) { return choose(r.URL) }
}

func (h *httpCall) Close() error {
	if h.transport != nil {
		h.transport.CloseIdleConnections()
	}
	return nil
}
