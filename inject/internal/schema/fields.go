package schema

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/tfgate/tfgate/inject/internal/wire"
)

// maxFields is far above any provider's count of types, and bounds the memory for a message of tiny fields.
const maxFields = 1 << 17

func split(message []byte) (fields []wire.Field, err error) {
	for f, err := range wire.Fields(message) {
		if err != nil || len(fields) == maxFields {
			return nil, errors.New("its answer is no schema")
		}
		fields = append(fields, f)
	}
	return fields, nil
}

// join never returns nil, which stands for no message at all.
func join(fields []wire.Field) []byte {
	size := 0
	for _, f := range fields {
		size += len(f.Whole)
	}
	message := make([]byte, 0, size)
	for _, f := range fields {
		message = append(message, f.Whole...)
	}
	return message
}

// keyOf returns the key of a map's entry.
func keyOf(f wire.Field) []byte { return wire.Bytes(f.Value, 1) }

func compareFields(a, b wire.Field) int {
	if a.Number != b.Number {
		return cmp.Compare(a.Number, b.Number)
	}
	return bytes.Compare(keyOf(a), keyOf(b))
}
