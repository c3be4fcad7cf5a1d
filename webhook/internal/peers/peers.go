// Package peers asks the other replicas about a pod. The API server sends each stage of one pod's
// admission to any replica, and during an edit or an upgrade they differ in what they inject.
package peers

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Route is followed by a stage's name, and takes and gives an AdmissionReview. Releases that serve side by side rely on it.
const Route = "/confirm/"

const (
	service = "tfgate"
	port    = "webhook"
	// patience is how long a refusal can be held up by a replica that does not answer.
	patience = 8 * time.Second
	// A replica on a lost node stays among the endpoints, and connecting to it would use up all of patience.
	dialTimeout = 2 * time.Second
	maxAnswer   = 7 << 20
)

// Peers are the endpoints of tfgate's Service, those that are starting or stopping too. They are
// listed when there is a question, which is only when a pod is about to be refused.
type Peers struct {
	Client    client.Reader
	Namespace string
	// Self is this replica's pod.
	Self string
	// Trust returns what tells a replica from whatever else may hold its address by now.
	Trust func() *tls.Config
	Log   *slog.Logger
}

// Ask returns the answer of a replica that admits the request at this stage, or nil if none does.
func (p *Peers) Ask(ctx context.Context, stage string, req *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	var asking sync.WaitGroup
	defer asking.Wait()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	addresses, err := p.addresses(ctx)
	if err != nil {
		p.Log.Error("could not list the other replicas", "error", err.Error())
	}
	if len(addresses) == 0 {
		return nil
	}
	question, err := json.Marshal(admissionv1.AdmissionReview{Request: req})
	if err != nil {
		return nil
	}
	dialer := &net.Dialer{Timeout: dialTimeout}
	caller := &http.Client{Transport: &http.Transport{DialContext: dialer.DialContext, TLSClientConfig: p.Trust(), DisableKeepAlives: true}}
	defer caller.CloseIdleConnections() // and so end the dials that outlive their requests
	answers := make(chan *admissionv1.AdmissionResponse, len(addresses))
	for _, address := range addresses {
		asking.Go(func() {
			answer, err := post(ctx, caller, "https://"+address+Route+stage, question)
			if err != nil && !errors.Is(err, context.Canceled) {
				p.Log.Info("another replica gave no answer", "address", address, "error", err.Error())
			}
			answers <- answer
		})
	}
	for range addresses {
		if answer := <-answers; answer != nil && answer.Allowed && answer.UID == req.UID {
			return answer
		}
	}
	return nil
}

func (p *Peers) addresses(ctx context.Context) (addresses []string, _ error) {
	var list discoveryv1.EndpointSliceList
	err := p.Client.List(ctx, &list, client.InNamespace(p.Namespace), client.MatchingLabels{discoveryv1.LabelServiceName: service})
	for _, slice := range list.Items {
		for _, offered := range slice.Ports {
			if offered.Name == nil || *offered.Name != port || offered.Port == nil {
				continue
			}
			for _, endpoint := range slice.Endpoints {
				if len(endpoint.Addresses) > 0 && (endpoint.TargetRef == nil || endpoint.TargetRef.Name != p.Self) {
					addresses = append(addresses, net.JoinHostPort(endpoint.Addresses[0], strconv.Itoa(int(*offered.Port))))
				}
			}
		}
	}
	return addresses, err
}

func post(ctx context.Context, caller *http.Client, url string, question []byte) (*admissionv1.AdmissionResponse, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(question))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := caller.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("status %d", response.StatusCode)
	}
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(io.LimitReader(response.Body, maxAnswer)).Decode(&review); err != nil {
		return nil, err
	}
	return review.Response, nil
}
