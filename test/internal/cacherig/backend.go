package cacherig

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
)

// StartBackend serves the CLIs' http backend on loopback, with a lock, and returns the block that selects it.
func StartBackend() (block string, stop func()) {
	var (
		mu     sync.Mutex
		state  []byte
		locked bool
	)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		switch r.Method {
		case http.MethodPost:
			state, _ = io.ReadAll(r.Body)
		case "LOCK", "UNLOCK":
			if locked && r.Method == "LOCK" {
				w.WriteHeader(http.StatusLocked)
			}
			locked = r.Method == "LOCK"
		default:
			_, _ = w.Write(state)
		}
	}))
	return fmt.Sprintf("terraform {\n  backend \"http\" {\n    address = %[1]q\n    lock_address = %[1]q\n    unlock_address = %[1]q\n  }\n}\n", server.URL), server.Close
}
