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

// weigh estimates the memory that JSON takes once decoded, apart from its text. Size says little
// about that: three bytes in a list of containers become hundreds.
func weigh(text []byte) (weight int) {
	const item, member = 768, 48
	var (
		lists    uint64 // a bit for each open bracket, set for a list. No type that is decoded is 64 deep.
		inString bool
	)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString:
			if c == '\\' {
				i++
			}
		case c == '[':
			lists = lists<<1 | 1
			weight += item
		case c == '{':
			lists <<= 1
		case c == ']' || c == '}':
			lists = lists>>1 | 1<<63 // what was shifted out counts as a list
		case c == ',' && lists&1 == 1:
			weight += item
		case c == ':':
			weight += member
		}
	}
	return weight
}
