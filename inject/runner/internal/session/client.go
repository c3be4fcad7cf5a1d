package session

import (
	"encoding/json"
	"fmt"
	"net"
	"syscall"
)

// A Client is a call's end of its connection. A nil Client stands for no supervisor.
type Client struct {
	Welcome
	conn net.Conn
	stop chan syscall.Signal
	lost chan struct{}
}

// Join tells the supervisor of a call. The container then stays up until the call leaves or dies.
func Join(supervisor Ancestor, hello Hello) (*Client, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: address(supervisor.info), Net: "unix"})
	if err != nil {
		return nil, fmt.Errorf("the runner that wraps this container's command doesn't answer: %w", err)
	}
	c := &Client{conn: conn, stop: make(chan syscall.Signal, 1), lost: make(chan struct{})}
	in := json.NewDecoder(conn)
	if err = json.NewEncoder(conn).Encode(hello); err == nil {
		err = in.Decode(&c.Welcome)
	}
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("the runner that wraps this container's command has ended: %w", err)
	}
	go func() {
		defer close(c.lost)
		for o := (order{}); in.Decode(&o) == nil; {
			select {
			case c.stop <- syscall.Signal(o.Signal):
			default:
			}
		}
	}()
	return c, nil
}

// Stop delivers the signal with which the container was told to stop.
func (c *Client) Stop() <-chan syscall.Signal {
	if c == nil {
		return nil
	}
	return c.stop
}

// Lost is closed when the supervisor has died, or after Leave.
func (c *Client) Lost() <-chan struct{} {
	if c == nil {
		return nil
	}
	return c.lost
}

// Started names a process group that the supervisor is to kill if this call is killed.
func (c *Client) Started(group int) { c.send(report{Group: group}) }

// Leave ends the call, with what failed in it.
func (c *Client) Leave(failures []string) {
	if c != nil {
		c.send(report{Done: true, Failures: failures})
		c.conn.Close()
	}
}

func (c *Client) send(r report) {
	if c != nil {
		_ = json.NewEncoder(c.conn).Encode(r) // Lost tells of a dead supervisor
	}
}
