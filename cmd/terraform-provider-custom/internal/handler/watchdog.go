package handler

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
)

// A Watchdog is a second process that kills the running handlers if this one dies, as it does at a second
// Ctrl-C. Otherwise they would go on changing things with no timeout and nobody to tell. It starts on first use.
type Watchdog struct {
	// Command must lead to Watch. Without one, nothing is watched.
	Command Command

	once    sync.Once
	process *exec.Cmd
	orders  io.WriteCloser
}

func (w *Watchdog) guard(group int)   { w.tell(group) }
func (w *Watchdog) release(group int) { w.tell(-group) }

func (w *Watchdog) tell(order int) {
	if w.once.Do(w.start); w.orders != nil {
		fmt.Fprintln(w.orders, order)
	}
}

// start may fail: a handler is better run unwatched than not at all.
func (w *Watchdog) start() {
	if len(w.Command) == 0 {
		return
	}
	cmd := exec.Command(w.Command[0], w.Command[1:]...)
	cmd.Env, cmd.SysProcAttr = environment(), &syscall.SysProcAttr{Setsid: true}
	if orders, err := cmd.StdinPipe(); err == nil && cmd.Start() == nil {
		w.process, w.orders = cmd, orders
	}
}

// Close ends the watchdog, and any handler that still runs.
func (w *Watchdog) Close() {
	if w.once.Do(func() {}); w.process != nil {
		w.orders.Close()
		_ = w.process.Wait()
	}
}

// Watch is the watchdog's own work. When its orders end, it kills the process groups that it still guards.
func Watch(orders io.Reader) {
	guarded := map[int]bool{}
	for lines := bufio.NewScanner(orders); lines.Scan(); {
		if order, _ := strconv.Atoi(lines.Text()); order > 1 {
			guarded[order] = true
		} else {
			delete(guarded, -order)
		}
	}
	for group := range guarded {
		_ = syscall.Kill(-group, syscall.SIGKILL)
	}
}
