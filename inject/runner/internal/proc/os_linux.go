package proc

import (
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// The parent-death signal is SIGKILL because the kernel can send it once for each of the parent's
// threads, and the CLI takes a second graceful signal as the order to give up its state anyway.
func attributes(ownGroup bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: ownGroup, Pdeathsig: syscall.SIGKILL}
}

func adoptOrphans() {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // if refused, PID 1 gets them
}

// MemoryFile returns an empty file that is on no disk. Children can open it under /proc.
func MemoryFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("tfgate", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	return os.NewFile(uintptr(fd), "memory"), nil
}

// Peer returns the process at the other end of a socket, or 0 if it is not in this PID namespace.
func Peer(conn *net.UnixConn) (pid int) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			if peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
				pid = int(peer.Pid)
			}
		})
	}
	return pid
}
