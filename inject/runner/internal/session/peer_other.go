//go:build !linux

package session

import "net"

// Pods run on Linux. This lets the tree build on a developer's machine.
func isNeighbour(*net.UnixConn) bool { return false }
