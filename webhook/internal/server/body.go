package server

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
)

const (
	// An API server takes objects of up to 3 MiB, and an update carries two.
	maxBody = 7 << 20
	// A body of up to smallBody is read at once. Larger ones wait for their part of mostBodies.
	smallBody  = 64 << 10
	mostBodies = 16 << 20
	// A check holds an object's text as JSON, as strings and as files.
	copies = 3
)

var errTooLarge = &rejection{http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is over the limit of %d bytes", maxBody)}

// read returns a request's body, and how much of s.bodies the caller must release, even after a rejection.
func (s *Server) read(ctx context.Context, r *http.Request) (body []byte, reserved int64, _ *rejection) {
	size := r.ContentLength
	if size > maxBody {
		return nil, 0, errTooLarge
	} else if size < 0 {
		size = maxBody
	}
	buffer := bytes.NewBuffer(make([]byte, 0, min(size, smallBody)+bytes.MinRead))
	n, err := buffer.ReadFrom(io.LimitReader(r.Body, smallBody+1))
	if err == nil && n > smallBody {
		if s.bodies.Acquire(ctx, size) != nil {
			return nil, 0, errBusy
		}
		reserved = size
		buffer.Grow(int(size-n) + bytes.MinRead)
		_, err = buffer.ReadFrom(io.LimitReader(r.Body, maxBody+1-n))
	}
	switch {
	case err != nil:
		return nil, reserved, &rejection{http.StatusRequestTimeout, "the request's body did not arrive whole and in time"}
	case buffer.Len() > maxBody:
		return nil, reserved, errTooLarge
	}
	return buffer.Bytes(), reserved, nil
}
