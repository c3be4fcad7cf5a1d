package server

import (
	"crypto/tls"
	"log/slog"
	"net"
	"sync/atomic"
	"time"
)

// A tlsListener gives connections whose first request is timed from its first byte. net/http would time
// it from the handshake, and an API server opens connections that it does not use until much later.
type tlsListener struct {
	net.Listener
	config *tls.Config
	log    *slog.Logger
}

func (l tlsListener) Accept() (net.Conn, error) {
	plain, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &tlsConn{Conn: tls.Server(plain, l.config), plain: plain, log: l.log}, nil
}

type tlsConn struct {
	net.Conn // a *tls.Conn, which net/http must not recognise
	plain    net.Conn
	log      *slog.Logger
	started  atomic.Bool
}

// A deadline that can't be set is that of a closed connection, on which the next read fails.
func (c *tlsConn) Read(p []byte) (int, error) {
	if c.started.Swap(true) {
		return c.Conn.Read(p)
	}
	_ = c.SetDeadline(time.Now().Add(readTimeout))
	if err := c.Conn.(*tls.Conn).Handshake(); err != nil {
		c.log.Info("TLS handshake error", "from", c.RemoteAddr().String(), "error", err.Error())
		return 0, err
	}
	_ = c.SetDeadline(time.Now().Add(idleTimeout))
	n, err := c.Conn.Read(p)
	_ = c.SetDeadline(time.Now().Add(readTimeout))
	return n, err
}
