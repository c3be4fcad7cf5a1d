package server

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
