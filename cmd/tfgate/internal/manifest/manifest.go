// Package manifest reads Kubernetes objects from files, as kubectl would, and remembers where each one starts.
package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"sigs.k8s.io/yaml"
)

// maxSize is the largest file that Text takes.
const maxSize = 64 << 20

// ErrTooLarge is returned for a file over maxSize.
var ErrTooLarge = errors.New("over the limit of 64 MiB; split it")

// An Object is one Kubernetes object from a file. The items of a List are objects of their own.
type Object struct {
	JSON []byte
	File string
	// Line is where its document starts.
	Line int
	// Title is its kind and name, for messages.
	Title string
}

// Place names the object in a message: "file:line: Kind/name".
func (o Object) Place() string { return fmt.Sprintf("%s:%d: %s", o.File, o.Line, o.Title) }

// Text reads a file as UTF-8, whichever byte-order mark it starts with.
func Text(r io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxSize+1))
	if err == nil && len(text) > maxSize {
		return nil, ErrTooLarge
	}
	return text, err
}

// Parse reads a stream of YAML documents or JSON values.
func Parse(file string, text []byte) ([]Object, error) {
	var objects []Object
	for _, doc := range documents(text) {
		values, err := doc.values()
		if err != nil {
			return nil, fmt.Errorf("%s: not valid YAML or JSON: %w", file, err)
		}
		for _, value := range values {
			if objects, err = appendObjects(objects, Object{JSON: value, File: file, Line: doc.line}, header{}); err != nil {
				return nil, fmt.Errorf("%s:%d: %w", file, doc.line, err)
			}
		}
	}
	return objects, nil
}

type document struct {
	text []byte
	line int
}

// documents splits at the --- and ... lines, and drops the blank lines and comments that each document starts with.
func documents(text []byte) []document {
	var docs []document
	open, number := false, 0
	if !bytes.Contains(text, []byte("\n")) { // lines may end in CR alone
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	for line := range bytes.Lines(text) {
		number++
		line = bytes.TrimPrefix(line, []byte("\ufeff")) // files joined with cat keep their marks
		if isMarker(line) {
			open, line = false, line[len("---"):]
		}
		if !open {
			if trimmed := bytes.TrimSpace(line); len(trimmed) == 0 || trimmed[0] == '#' || trimmed[0] == '%' {
				continue
			}
			docs, open = append(docs, document{line: number}), true
		}
		last := &docs[len(docs)-1]
		last.text = append(last.text, line...)
	}
	return docs
}

func isMarker(line []byte) bool {
	return (bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(line, []byte("..."))) &&
		(len(line) == 3 || strings.IndexByte(" \t\r\n", line[3]) >= 0)
}

func (d document) values() ([]json.RawMessage, error) {
	var values []json.RawMessage
	in := json.NewDecoder(bytes.NewReader(d.text))
	for {
		var value json.RawMessage
		if err := in.Decode(&value); errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			break
		}
		values = append(values, value)
	}
	value, err := toJSON(d.text)
	if err != nil { // again in its place, so that the error counts lines from the top of the file
		_, placed := toJSON(append(bytes.Repeat([]byte("\n"), d.line-1), d.text...))
		message := strings.TrimPrefix(cmp.Or(placed, err).Error(), "yaml: ")
		switch {
		case strings.HasPrefix(message, "line "): // errors of syntax quote nothing; the others may
		case bytes.Contains(d.text, []byte("Secret")):
			message = fmt.Sprintf("the document at line %d may hold a Secret, so the reason is not shown; quote each value that starts with *, &, ! or {", d.line)
		default:
			message = fmt.Sprintf("the document at line %d: %s", d.line, message)
		}
		return nil, errors.New(message)
	}
	return []json.RawMessage{value}, nil
}

// toJSON converts as kubectl does. That would read a first {...} and drop what follows in silence, so such a text is parsed to its end first.
func toJSON(text []byte) ([]byte, error) {
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		for in := yamlv3.NewDecoder(bytes.NewReader(text)); ; {
			if err := in.Decode(new(yamlv3.Node)); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return nil, err
			}
		}
	}
	return yaml.YAMLToJSON(text)
}

type header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
}

// appendObjects adds o, or its items. implied is the type of an item that names none, as in a PodList.
func appendObjects(objects []Object, o Object, implied header) ([]Object, error) {
	if string(o.JSON) == "null" {
		return objects, nil
	}
	var top struct {
		header
		Metadata struct {
			Name         string `json:"name"`
			GenerateName string `json:"generateName"`
		} `json:"metadata"`
		Items json.RawMessage `json:"items"`
	}
	if o.JSON[0] != '{' {
		return nil, errors.New("not a Kubernetes object: it must be a map with apiVersion and kind; put several in a List, or between --- lines")
	}
	if err := json.Unmarshal(o.JSON, &top); err != nil {
		return nil, fmt.Errorf("not a Kubernetes object: %w", err)
	}
	if top.header == (header{}) && implied.Kind != "" && bytes.ContainsRune(o.JSON, ':') {
		prefix, _ := json.Marshal(implied) // two strings always encode
		top.header, o.JSON = implied, append(append(prefix[:len(prefix)-1], ','), o.JSON[1:]...)
	}
	if top.APIVersion == "" || top.Kind == "" {
		return nil, errors.New("not a Kubernetes object: it needs apiVersion and kind")
	}
	itemKind, isList := strings.CutSuffix(top.Kind, "List")
	if !isList || top.Items == nil && itemKind != "" {
		o.Title = top.Kind + "/" + cmp.Or(top.Metadata.Name, top.Metadata.GenerateName)
		return append(objects, o), nil
	}
	var items []json.RawMessage
	if top.Items != nil && json.Unmarshal(top.Items, &items) != nil {
		return nil, errors.New("the items of a List must be a list")
	}
	for i, item := range items {
		var err error
		if objects, err = appendObjects(objects, Object{JSON: item, File: o.File, Line: o.Line}, header{top.APIVersion, itemKind}); err != nil {
			return nil, fmt.Errorf("items[%d]: %w", i, err)
		}
	}
	return objects, nil
}
