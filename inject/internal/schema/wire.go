package schema

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// maxFields is far above any provider's count of types, and bounds the memory for a message of tiny fields.
const maxFields = 1 << 17

// A field is one field of a protocol buffer.
type field struct {
	number protowire.Number
	// whole has the tag too, and value is the content of a string, a message or a varint.
	whole, value []byte
}

func split(message []byte) (fields []field, err error) {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 || len(fields) == maxFields {
			return nil, errors.New("its answer is no schema")
		}
		_, _, tag := protowire.ConsumeTag(message)
		f := field{number, message[:size], message[tag:size]}
		if kind == protowire.BytesType {
			f.value, _ = protowire.ConsumeBytes(f.value)
		}
		fields, message = append(fields, f), message[size:]
	}
	return fields, nil
}

// join never returns nil, which stands for no message at all.
func join(fields []field) []byte {
	size := 0
	for _, f := range fields {
		size += len(f.whole)
	}
	message := make([]byte, 0, size)
	for _, f := range fields {
		message = append(message, f.whole...)
	}
	return message
}

// valueIn returns the last value of a field in a message, which is the one that counts.
func valueIn(message []byte, number protowire.Number) []byte {
	fields, _ := split(message)
	for _, f := range slices.Backward(fields) {
		if f.number == number {
			return f.value
		}
	}
	return nil
}

func varintIn(message []byte, number protowire.Number) uint64 {
	value, _ := protowire.ConsumeVarint(valueIn(message, number))
	return value
}

// key returns the key of a map's entry.
func (f field) key() []byte { return valueIn(f.value, 1) }

func compareFields(a, b field) int {
	if a.number != b.number {
		return cmp.Compare(a.number, b.number)
	}
	return bytes.Compare(a.key(), b.key())
}
