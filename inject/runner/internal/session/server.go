package session

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/tfgate/tfgate/inject/runner/internal/proc"
	"github.com/tfgate/tfgate/inject/runner/internal/scratch"
)

const (
	maxFailures     = 6
	maxSessionBytes = 1 << 20
)

// A Server is the supervisor's end of every call's connection.
type Server struct {
	listener *net.UnixListener
	runDir   string
	engines  map[string]string
	changed  chan struct{}
	accepted chan struct{} // closed when no more will be
	handlers sync.WaitGroup

	mu       sync.Mutex
	conns    map[net.Conn]stage
	stopping bool
	status   Status
}

// A stage is how far a call's connection has come.
type stage int

const (
	connected   stage = iota
	joined            // it has said hello
	interrupted       // it has been told to stop
)

// Status sums up the calls so far.
type Status struct {
	// Calls have joined; Steps of them were calls that hooks can surround; Active are still running.
	Calls, Steps, Active int
	// LastChange is when an apply, a destroy or an interrupted call last ended.
	LastChange time.Time
	// Failures are the latest, oldest first.
	Failures []string
}

// Listen starts accepting the calls of this process's descendants.
func Listen(runDir string, engines map[string]string) (*Server, error) {
	self, err := proc.Stat(os.Getpid())
	if err != nil {
		return nil, fmt.Errorf("the runner needs /proc: %w", err)
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: address(self), Net: "unix"})
	if err != nil {
		return nil, err
	}
	s := &Server{listener: listener, runDir: runDir, engines: engines, changed: make(chan struct{}, 1), conns: map[net.Conn]stage{},
		accepted: make(chan struct{})}
	go s.accept()
	return s, nil
}

func (s *Server) accept() {
	defer close(s.accepted)
	for {
		conn, err := s.listener.AcceptUnix()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // out of descriptors, until some call ends
			time.Sleep(50 * time.Millisecond)
		case proc.Peer(conn) == 0: // under hostNetwork, any process on the node can reach an abstract socket
			conn.Close()
		default:
			s.update(func() { s.conns[conn] = connected })
			s.handlers.Go(func() { s.serve(conn) })
		}
	}
}

func (s *Server) serve(conn net.Conn) {
	defer conn.Close()
	in := json.NewDecoder(io.LimitReader(conn, maxSessionBytes))
	var hello Hello
	if in.Decode(&hello) != nil {
		s.update(func() { delete(s.conns, conn) })
		return
	}
	s.update(func() { // under the lock, a call is either told that the container is stopping, or stopped
		s.conns[conn] = joined
		s.status.Calls++
		s.status.Active++
		if hello.Step {
			s.status.Steps++
		}
		_ = json.NewEncoder(conn).Encode(Welcome{Stopping: s.stopping, Engines: s.engines})
	})
	last := s.follow(in, hello)
	s.update(func() {
		s.status.Active--
		failures := slices.Concat(s.status.Failures, last.Failures)
		s.status.Failures = failures[max(0, len(failures)-maxFailures):]
		if hello.Changes && !s.stopping || s.conns[conn] == interrupted {
			s.status.LastChange = time.Now()
		}
		delete(s.conns, conn)
	})
}

// follow returns a call's last report, and clears up after one that was killed.
func (s *Server) follow(in *json.Decoder, hello Hello) report {
	var groups []int
	for {
		var r report
		if in.Decode(&r) != nil {
			break
		}
		if r.Done {
			return r
		}
		groups = append(groups, r.Group)
	}
	proc.EndGroups(groups, 0)
	if strings.HasPrefix(hello.Private, scratch.PrivatePrefix) && filepath.Base(hello.Private) == hello.Private {
		_ = os.RemoveAll(filepath.Join(s.runDir, hello.Private))
	}
	return report{Failures: []string{"a call of the CLI was killed"}}
}

func (s *Server) update(change func()) {
	s.mu.Lock()
	change()
	s.mu.Unlock()
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// Changed delivers a value after Status has changed.
func (s *Server) Changed() <-chan struct{} { return s.changed }

// Status sums up the calls so far.
func (s *Server) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.status
}

// Stop tells the running calls to stop, and later ones that the container is stopping.
func (s *Server) Stop(sig syscall.Signal) {
	s.update(func() {
		s.stopping = true
		for conn, reached := range s.conns {
			if reached == joined {
				s.conns[conn] = interrupted
				_ = json.NewEncoder(conn).Encode(order{int(sig)}) // serve sees to a call that is gone
			}
		}
	})
}

// Close stops listening, and drops any call that is left.
func (s *Server) Close() {
	s.listener.Close()
	<-s.accepted
	s.update(func() {
		for conn := range s.conns {
			conn.Close()
		}
	})
	s.handlers.Wait()
}
