package handler

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
)

var answers = []struct{ stdout, id, fault string }{
	{`{}`, "", ""},
	{"\ufeff{\r\n  \"id\": \"a\"\r\n}\r\n", "a", ""},
	{`{"id":"a"}{"id":"b","outputs":null,"error":null,"gone":false}`, "b", ""},
	{`{"id":12345678901234567890}`, "12345678901234567890", ""},
	{`{"gone":true}`, "", ""},
	{" \n", "", "it is empty"},
	{`[{"id":"a"}]`, "", "line 1: this is not a JSON object"},
	{"Creating\n{\"id\":\"a\"}", "a", "line 1: this is not a JSON object"},
	{"{\"id\":\"a\"}\n{\"id\":\"foreign\",\"name\":1}", "a", `line 2: "name" is not a field`},
	{"{\"id\":\"foreign\",\"name\":1}\n{\"id\":\"a\"}", "a", `line 1: "name" is not a field`},
	{`{"propertes":{},"id":"a"}`, "a", `did you mean "properties"?`},
	{`{"s3cret-as-a-name":1}`, "", "a field is not one of"},
	{`{"outputs":{"n":1e999},"id":"a"}`, "a", "outputs holds a number"},
	{"{\"outputs\":{\"n\":\"\xff\"},\"id\":\"a\"}", "a", "outputs is not valid JSON"},
	{`{"outputs":[],"id":"a"}`, "a", "outputs must be an object"},
	{`{"id":"a","id":"b"}`, "a", "id is given twice"},
	{`{"id":"a","outputs":{"k":s3cret}}`, "a", "not valid at its byte 26"},
	{"{\"outputs\":\n{\"id\":\"inner\"}", "", "has no end"},
	{"{\"outputs\":{}\n{\"id\":\"a\"}", "a", "not valid"},
	{`{"id":"cut`, "", "has no end"},
	{`{"id":12`, "", "has no end"},
	{`{"id":["s3cret"]}`, "", "id must be a string"},
	{`{"id":"` + strings.Repeat("a", maxIDBytes+1) + `"}`, "", "id must be a string"},
	{`{"gone":1}`, "", "gone must be true or false"},
	{`{"gone":true}{"live":{}}`, "", "says both"},
	{`{"error":{"code":1}}`, "", "error must be a string"},
	{`{"id":"a"}` + strings.Repeat("{}", maxMessages), "a", "over 10000 JSON objects"},
}

func TestParse(t *testing.T) {
	for _, c := range answers {
		answer, err := parse([]byte(c.stdout))
		if answer.ID != c.id || (err == nil) != (c.fault == "") || err != nil && (!strings.Contains(err.Error(), c.fault) || strings.Contains(err.Error(), "s3cret")) {
			t.Errorf("%.60q: got id %q and %v, want %q and %q", c.stdout, answer.ID, err, c.id, c.fault)
		}
	}
}

func TestOutputsOfSeveralObjectsAddUp(t *testing.T) {
	answer, err := parse([]byte(`{"outputs":{"a":"1","b":"1"}} {"outputs":{"b":"2"}}`))
	if err != nil || !answer.Outputs["a"].Equal(text("1")) || !answer.Outputs["b"].Equal(text("2")) || answer.SensitiveOutputs != nil {
		t.Errorf("got %v, %v", answer, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range answers {
		if len(c.stdout) < 100 {
			f.Add([]byte(c.stdout))
		}
	}
	f.Add([]byte(`{"live":{"a":[1.5,null]},"sensitive_outputs":{"k":"v"},"sensitive_properties":"p"}`))
	f.Fuzz(func(t *testing.T, stdout []byte) {
		answer, err := parse(stdout)
		newMask(answer.secrets).hide(string(stdout), false)
		if early, _ := parse(append([]byte("{\"id\":\"early\"}\n"), stdout...)); early.ID == "" {
			t.Error("what came later lost the id")
		}
		if err != nil {
			return
		}
		// Another parser must agree that this is a row of objects, and on whether the object is gone.
		gone, count := false, 0
		for in := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(stdout, []byte("\ufeff")))); ; count++ {
			var fields map[string]json.RawMessage
			if err := in.Decode(&fields); errors.Is(err, io.EOF) {
				break
			} else if err != nil || fields == nil {
				t.Fatalf("accepted what is no object: %v", err)
			}
			if said := string(fields["gone"]); said == "true" || said == "false" {
				gone = said == "true"
			}
		}
		if count == 0 || gone != answer.Gone {
			t.Errorf("%d objects say gone=%v, and parse says %v", count, gone, answer.Gone)
		}
	})
}
