package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
)

// startLogs serves as much of CloudWatch Logs as it takes to create and read a log group.
func startLogs() *httptest.Server {
	type group struct {
		Name  string `json:"logGroupName"`
		ARN   string `json:"arn"`
		Class string `json:"logGroupClass"`
	}
	var created sync.Map
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ LogGroupName, LogGroupNamePrefix string }
		_ = json.NewDecoder(r.Body).Decode(&asked) // the provider sends nothing else
		var answer struct {
			Groups []group `json:"logGroups,omitempty"`
		}
		if strings.HasSuffix(r.Header.Get("X-Amz-Target"), ".CreateLogGroup") {
			created.Store(asked.LogGroupName, true)
		} else if _, ok := created.Load(asked.LogGroupNamePrefix); ok {
			answer.Groups = []group{{asked.LogGroupNamePrefix, "arn:aws:logs:us-east-1:123456789012:log-group:" + asked.LogGroupNamePrefix + ":*", "STANDARD"}}
		}
		w.Header().Set("Content-Type", "application/x-amz-json-1.1")
		_ = json.NewEncoder(w).Encode(answer)
	}))
}
