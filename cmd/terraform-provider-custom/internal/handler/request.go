// Package handler runs a handler program: one JSON request on its stdin, an answer on its stdout, and its log on stderr.
package handler

import (
	jsonv2 "github.com/go-json-experiment/json"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tfgate/tfgate/cmd/terraform-provider-custom/internal/value"
)

// protocolVersion changes only when a handler written for the last one would go wrong. Requests may gain fields.
const protocolVersion = 1

// An Action is what a handler is asked to do.
type Action string

// The actions.
const (
	Create Action = "create"
	Read   Action = "read"
	Update Action = "update"
	Delete Action = "delete"
)

// A Mode says who is asking.
type Mode string

// The modes. The last two only read.
const (
	Resource Mode = "resource"
	Import   Mode = "import"
	Data     Mode = "data"
)

// A Request is what a handler reads. Every field is always sent; a value that is not set is null.
type Request struct {
	Action                 Action        `json:"action"`
	Mode                   Mode          `json:"mode"`
	Type                   string        `json:"type"`
	ID                     tftypes.Value `json:"id"`
	Properties             tftypes.Value `json:"properties"`
	SensitiveProperties    tftypes.Value `json:"sensitive_properties"`
	OldProperties          tftypes.Value `json:"old_properties"`
	OldSensitiveProperties tftypes.Value `json:"old_sensitive_properties"`
	Outputs                tftypes.Value `json:"outputs"`
	SensitiveOutputs       tftypes.Value `json:"sensitive_outputs"`
}

// line returns the request as one line of JSON, which a shell's read can take.
func (r Request) line() ([]byte, error) {
	text, err := jsonv2.Marshal(struct {
		Version int `json:"version"`
		Request
	}{protocolVersion, r}, jsonv2.WithMarshalers(jsonv2.MarshalToFunc(value.Encode)))
	return append(text, '\n'), err
}
