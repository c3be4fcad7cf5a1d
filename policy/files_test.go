package policy_test

import "testing"

func TestFileFunctionsInJSONThatMayBeAMap(t *testing.T) {
	const outside = `"${file(\"/secrets/token\")}"`
	repeated := func(iterator, over, content string) string {
		return `"dynamic": {"` + iterator + `": {"for_each": ` + over + `, "content": {"a": ` + content + `}}}`
	}
	for _, c := range []struct{ input, want string }{
		{`{"//": ` + outside + `}`, "deny file-access"},
		{`[{"a": {"//": [` + outside + `]}}]`, "deny file-access"},
		{`{"//": "${file(terraform_data.b.id)}"}`, "deny file-access"},
		{`{` + repeated("d", "[]", outside) + `}`, "deny file-access"},
		{`{` + outside + `: 1, ` + repeated("d", "[]", "1") + `}`, "deny file-access"},
		{`{` + repeated("terraform_data", `[{"b": "own"}]`, `"${file(try(terraform_data.b.id, \"own\"))}"`) + `}`, "deny file-access"},
		{`{"//": "write ${file( or ${file(var.none.x} here"}`, ""},
		{`{"//": "${file(\"own\")}${nothing(1 + true)}"}`, ""},
		{`{` + repeated("d", `["own"]`, `"${file(d.value)}"`) + `}`, ""},
	} {
		text := `{"resource": {"terraform_data": {"b": {}, "a": {"input": ` + c.input + `}}}}`
		expect(t, define(t, restricted), module("main.tf.json", text, "own", ""), c.want)
	}
}
