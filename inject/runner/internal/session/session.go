// Package session joins each call of the CLI to the runner that wraps the container's command.
//
// A call finds that runner among its ancestors, not through a variable: callers often replace the
// environment, and whoever can set a variable must not be able to switch hooks off with one.
package session

import (
	"fmt"
	"os"

	"github.com/tfgate/tfgate/inject/runner/internal/proc"
)

// A Role is what a runner process is doing. It is the process's name, which any UID can read.
type Role string

// The roles.
const (
	Nobody     Role = ""
	Supervisor Role = "tfgate-run"  // wraps a container's command
	Call       Role = "tfgate-call" // runs hooks and the CLI
)

// Assume gives this process a role.
func Assume(role Role) error {
	if err := proc.SetName(string(role)); err != nil {
		return fmt.Errorf("the runner needs /proc: %w", err)
	}
	return nil
}

// An Ancestor is the nearest runner above this process.
type Ancestor struct {
	Role Role
	info proc.Info
}

// Find returns the nearest runner above this process. Runners adopt orphans, so the line is unbroken.
func Find() Ancestor { return above(os.Getppid()) }

func above(pid int) Ancestor {
	for pid > 0 {
		info, err := proc.Stat(pid)
		if err != nil {
			break
		}
		if role := Role(info.Name); role == Supervisor || role == Call {
			return Ancestor{role, info}
		}
		pid = info.Parent
	}
	return Ancestor{}
}

// address names an abstract socket, which needs no file, owner or clean-up. A pod's containers share
// those names but not their process numbers, so the PID namespace is part of it.
func address(supervisor proc.Info) string {
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return fmt.Sprintf("@tfgate/%s/%d/%s", namespace, supervisor.Pid, supervisor.Started)
}

// A Hello opens a call's connection.
type Hello struct {
	// Step is set for a call that hooks can surround, and Changes for an apply or a destroy.
	Step    bool `json:"step,omitempty"`
	Changes bool `json:"changes,omitempty"`
	// Private is the name of the call's own folder, to be removed if it is killed.
	Private string `json:"private,omitempty"`
}

// A Welcome answers a Hello.
type Welcome struct {
	// Stopping is set once the container has been told to stop.
	Stopping bool `json:"stopping,omitempty"`
	// Engines are the real CLIs on the container's own PATH, by name.
	Engines map[string]string `json:"engines,omitempty"`
}

// A report goes from a call to the supervisor.
type report struct {
	Group    int      `json:"group,omitempty"`
	Done     bool     `json:"done,omitempty"`
	Failures []string `json:"failures,omitempty"`
}

// An order goes from the supervisor to a call, and tells it to stop.
type order struct {
	Signal int `json:"signal"`
}
