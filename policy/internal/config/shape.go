package config

import (
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfgate/tfgate/policy/internal/source"
)

// A shape is what the language allows in one type of block.
type shape struct {
	labels   []string
	attrs    map[string]slot
	blocks   map[string]*shape
	rest     rest
	restKind Kind
	reserved []string // names of arguments and blocks that are refused, though the rest is open
	single   bool
	only     source.Engine
}

// rest says what else a block may hold.
type rest uint8

const (
	nothing   rest = iota
	arguments      // any arguments
	anything       // any arguments and blocks, dynamic ones too
)

// A slot is one of the language's arguments.
type slot struct {
	kind     Kind
	typ      cty.Type // of a Constant, unless any will do
	required bool
	only     source.Engine
}

type (
	attrs  = map[string]slot
	blocks = map[string]*shape
)

// escape is the block whose content counts as its parent's, even where it uses the language's names.
const escape = "_"

var fileShape = sync.OnceValue(func() *shape {
	var (
		value, needed       = slot{}, slot{required: true}
		keyword, address    = slot{kind: Keyword}, slot{kind: Keyword, required: true}
		references          = slot{kind: Reference}
		text, flag          = slot{kind: Constant, typ: cty.String}, slot{kind: Constant, typ: cty.Bool}
		tofuValue           = slot{only: source.Tofu}
		name, typed, typeOf = []string{"name"}, []string{"type", "name"}, []string{"type"}
	)
	escaped := &shape{rest: anything, single: true}
	condition := &shape{attrs: attrs{"condition": needed, "error_message": needed}}
	connection := &shape{rest: arguments, single: true}
	provisioner := &shape{
		labels: typeOf, rest: anything, reserved: []string{"lifecycle"},
		attrs:  attrs{"when": keyword, "on_failure": keyword},
		blocks: blocks{"connection": connection, escape: escaped},
	}
	repeated := attrs{"count": value, "for_each": value, "provider": keyword, "depends_on": references}
	lookup := &shape{labels: typed, rest: anything, attrs: repeated, reserved: []string{"locals"}, blocks: blocks{
		escape: escaped,
		"lifecycle": {
			single: true, attrs: attrs{"enabled": tofuValue},
			blocks: blocks{"precondition": condition, "postcondition": condition},
		},
	}}
	return &shape{blocks: blocks{
		"terraform": {
			attrs: attrs{"required_version": text, "experiments": keyword, "language": keyword},
			blocks: blocks{
				"required_providers": {rest: arguments, restKind: Mixed},
				"backend":            {labels: typeOf, rest: anything},
				"cloud":              {rest: anything},
				"provider_meta":      {labels: []string{"provider"}, rest: arguments, restKind: Constant},
				"encryption":         {rest: anything, single: true, only: source.Tofu, blocks: encryption()},
			},
		},
		"language": {
			only: source.Tofu, attrs: attrs{"edition": keyword, "experiments": keyword},
			blocks: blocks{"compatible_with": {single: true, rest: anything, restKind: Keyword}},
		},
		"provider": {
			labels: name, rest: anything, blocks: blocks{escape: escaped},
			attrs:    attrs{"alias": text, "version": text, "for_each": tofuValue},
			reserved: []string{"count", "depends_on", "source", "lifecycle", "locals"},
		},
		"variable": {labels: name, blocks: blocks{"validation": condition}, attrs: attrs{
			"type": keyword, "default": {kind: Constant}, "description": text, "deprecated": text,
			"sensitive": flag, "nullable": flag, "ephemeral": flag, "const": flag,
		}},
		"locals": {rest: arguments},
		"output": {labels: name, blocks: blocks{"precondition": condition}, attrs: attrs{
			"value": needed, "depends_on": references, "description": text, "deprecated": text,
			"sensitive": flag, "ephemeral": flag, "type": {kind: Keyword, only: source.Terraform},
		}},
		"module": {
			labels: name, rest: arguments,
			attrs: attrs{
				"source": needed, "version": value, "count": value, "for_each": value,
				"depends_on": references, "providers": keyword,
				"ignore_nested_deprecations": {kind: Constant, typ: cty.Bool, only: source.Terraform},
			},
			blocks: blocks{
				escape:      {rest: arguments, single: true},
				"lifecycle": {single: true, only: source.Tofu, attrs: attrs{"enabled": value}},
			},
		},
		"resource": {labels: typed, rest: anything, attrs: repeated, reserved: []string{"locals"}, blocks: blocks{
			escape: escaped, "connection": connection, "provisioner": provisioner,
			"lifecycle": {
				single: true,
				attrs: attrs{
					"create_before_destroy": flag, "prevent_destroy": value, "ignore_changes": keyword,
					"replace_triggered_by": references, "enabled": tofuValue, "destroy": value,
				},
				blocks: blocks{"precondition": condition, "postcondition": condition, "action_trigger": {
					only: source.Terraform, attrs: attrs{
						"events": address, "actions": {kind: Reference, required: true}, "condition": value, "on_failure": keyword,
					},
				}},
			},
		}},
		"data": lookup, "ephemeral": lookup,
		"action": {
			labels: typed, only: source.Terraform, attrs: attrs{"count": value, "for_each": value, "provider": keyword},
			blocks: blocks{"config": {single: true, rest: anything}},
		},
		"check":  {labels: name, blocks: blocks{"data": lookup, "assert": condition}},
		"moved":  {attrs: attrs{"from": address, "to": address}},
		"import": {attrs: attrs{"to": address, "id": value, "identity": value, "for_each": value, "provider": keyword}},
		"removed": {attrs: attrs{"from": address}, blocks: blocks{
			"lifecycle": {single: true, attrs: attrs{"destroy": flag}}, "provisioner": provisioner, "connection": connection,
		}},
	}}
})

// encryption names the blocks that take labels, which JSON can't do without.
func encryption() blocks {
	labelled := &shape{labels: []string{"type", "name"}, rest: anything}
	return blocks{"key_provider": labelled, "method": labelled}
}

var dynamicShape = sync.OnceValue(func() *shape {
	return &shape{
		labels: []string{"type"},
		attrs:  attrs{"for_each": {required: true}, "iterator": {kind: Keyword}, "labels": {}},
		blocks: blocks{"content": {single: true, rest: anything}},
	}
})
