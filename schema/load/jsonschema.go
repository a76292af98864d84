package load

import (
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/encoding/jsonschema"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatbelt/seatbelt/schema"
)

// JSONSchema returns the CUE schema as a JSON Schema (draft 2020-12).
func JSONSchema() ([]byte, error) {
	generated, err := jsonschema.Generate(newLoader(schema.Env{}).root.value, nil)
	if err != nil {
		return nil, err
	}
	text, err := cuecontext.New().BuildExpr(generated).MarshalJSON()
	if err != nil {
		return nil, err
	}
	err = (*jsontext.Value)(&text).Indent(jsontext.WithIndent("  "))
	return append(text, '\n'), err
}
