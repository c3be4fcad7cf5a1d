package session

import (
	"net"

	"golang.org/x/sys/unix"
)

// isNeighbour reports whether a peer is in this PID namespace. Under hostNetwork, any process on the
// node can reach an abstract socket; the kernel gives those the number 0.
func isNeighbour(conn *net.UnixConn) (ok bool) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return false
	}
	_ = raw.Control(func(fd uintptr) {
		peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
		ok = err == nil && peer.Pid != 0
	})
	return ok
}
