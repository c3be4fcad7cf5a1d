package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

// A note is a fact about a resource that is kept in the private part of its state.
type note string

const (
	// importing lasts from an import to its read.
	importing note = "importing"
	// imported lasts from an import to the first update.
	imported note = "imported"
	// unread says that the last read found no handler.
	unread note = "unread"
)

// private is a type that the framework does not export. Its methods fail only on a malformed key or value.
type private interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

func (n note) in(ctx context.Context, p private) bool {
	text, _ := p.GetKey(ctx, string(n))
	return len(text) > 0
}

func (n note) set(ctx context.Context, p private, holds bool) {
	var text []byte
	if holds {
		text = []byte("true")
	}
	p.SetKey(ctx, string(n), text)
}
