//go:build !linux

package proc

import "syscall"

// Pods run on Linux. These let the tree build on a developer's machine.

func attributes(ownGroup bool) *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: ownGroup} }

func adoptOrphans() {}
