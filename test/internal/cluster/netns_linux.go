package cluster

import (
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// inNetwork calls f on a thread in the network namespace of process pid. Sockets that f opens stay there.
func inNetwork(pid string, f func() error) error {
	namespace, err := os.Open("/proc/" + pid + "/ns/net")
	if err != nil {
		return err
	}
	defer namespace.Close()
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with this goroutine
		if err := unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET); err != nil {
			done <- err
			return
		}
		done <- f()
	}()
	return <-done
}
