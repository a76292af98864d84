package proxy

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// The TypeScript clients check structuredContent against the outputSchema that
// they were given, and throw if it does not fit. These functions say when
// seatbelt's edits are sure to fit.

// takesAnyKey reports whether an object that fits a schema still does with one more key.
func takesAnyKey(schema jsontree.Value) bool {
	for key, value := range schema.Members() {
		switch key.Text() {
		case "type":
			if !value.Is("object") {
				return false
			}
		case "additionalProperties":
			if !value.True() && string(value.Raw()) != "{}" {
				return false
			}
		case "properties", "required", "title", "description", "$schema", "$defs", "definitions":
		default:
			return false
		}
	}
	return true
}

// redactionCouldBreak reports whether a value that fits a schema might not,
// once secrets of these types are replaced by placeholders.
func redactionCouldBreak(schema jsontree.Value, redactor *redact.Redactor, types redact.Set) bool {
	if types == 0 {
		return false
	}
	redacts := func(key, value []byte) bool {
		probe, _ := new(jsontree.Doc).Parse(fmt.Appendf(nil, "{%s:%s}", key, value), jsontree.Lenient)
		return redactor.Find(probe, types).In(probe) != 0
	}
	// A number that is redacted becomes a string, and a constant stops being one.
	redactsValueOf := func(key []byte, property jsontree.Value) bool {
		numeric := bytes.Contains(property.Get("type").Raw(), []byte("number")) || bytes.Contains(property.Get("type").Raw(), []byte("integer"))
		values := append(slices.Collect(property.Get("enum").Items()), property.Get("const"))
		return numeric && redacts(key, []byte("4111111111111111")) ||
			slices.ContainsFunc(values, func(v jsontree.Value) bool { return v.Exists() && redacts(key, v.Raw()) })
	}
	for node := range schema.All() {
		if constrainsText(node) || redactsValueOf([]byte(`""`), node) {
			return true
		}
		for key, property := range node.Get("properties").Members() {
			if redactsValueOf(key.Raw(), property) {
				return true
			}
		}
	}
	return false
}

func constrainsText(node jsontree.Value) bool {
	if node.Get("type").Is("integer") || node.Get("type").Is("number") {
		return false // its format is int32 or the like
	}
	const shortestPlaceholder = 16
	least, _ := node.Get("minLength").Float()
	// A property may have the name of a keyword, but its schema is then an object.
	return node.Get("format").Kind() == jsontree.String || node.Get("pattern").Kind() == jsontree.String ||
		node.Get("maxLength").Kind() == jsontree.Number || least > shortestPlaceholder ||
		node.Get("patternProperties").Exists()
}

// skeleton returns an input schema with nothing but the names and types of its arguments.
func skeleton(schema jsontree.Value) []byte {
	const longestName = 40
	var properties, required [][]byte
	for key, property := range schema.Get("properties").Members() {
		if name := key.Text(); len(name) > longestName || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' }) {
			continue
		}
		bare := "{}"
		switch kind := property.Get("type").Text(); kind {
		case "string", "number", "integer", "boolean", "object":
			bare = `{"type":"` + kind + `"}`
		case "array":
			bare = `{"type":"array","items":{}}`
		}
		properties = append(properties, fmt.Appendf(nil, "%s:%s", key.Raw(), bare))
		if slices.ContainsFunc(slices.Collect(schema.Get("required").Items()), func(v jsontree.Value) bool { return v.Is(key.Text()) }) {
			required = append(required, key.Raw())
		}
	}
	comma := []byte(",")
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":[%s]}`, bytes.Join(properties, comma), bytes.Join(required, comma))
}
