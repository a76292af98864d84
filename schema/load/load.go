// Package load finds, reads and validates policy files, and is the only
// package that uses CUE.
//
// [Policies] returns the files in force. A proxy, which must follow edits, uses
// a [Source]. Every error is a [schema.Problem], or several joined.
//
// A file in any format is parsed into one tree of nodes that keeps positions,
// validated against the CUE schema, and then built into a [schema.Config].
package load

import (
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"cuelang.org/go/cue"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// Policies returns the files in force. named is the value of --policy, or "".
func Policies(env schema.Env, named string) (schema.Policies, error) {
	return NewSource(env, named).Load()
}

// File reads one file as a base policy.
func File(env schema.Env, path string) (*schema.Config, error) {
	return newLoader(env).baseFile(env.Abs(path))
}

// Text reads text as a base policy. The ending of name gives its format: .json
// or .jsonc, .cue, and otherwise YAML.
func Text(env schema.Env, name string, text []byte) (*schema.Config, error) {
	return newLoader(env).config(name, text, base)
}

// A role is what a file may do.
type role int

const (
	base role = iota
	trustedProject
	untrustedProject
)

// A loader makes one load, of one file or several.
type loader struct {
	env    schema.Env
	schema cue.Value
	root   *shape
	inputs inputs
}

func newLoader(env schema.Env) *loader {
	all := definitions()
	return &loader{env: env, schema: all, root: newShape(all.LookupPath(cue.MakePath(cue.Def("Config"))))}
}

func (l *loader) baseFile(path string) (*schema.Config, error) {
	file := l.inputs.read(path, maxFileSize)
	if err := file.problem(path); err != nil {
		return nil, err
	}
	return l.config(path, []byte(file.text), base)
}

func (l *loader) config(name string, text []byte, role role) (*schema.Config, error) {
	b := builder{loader: l, report: report{file: name}, role: role}
	text = decode(text)
	config := b.read(text)
	if len(b.problems) > 0 {
		b.blamePasting(text)
		return nil, b.err()
	}
	config.Notes = b.tidy(b.notes)
	return config, nil
}

// read takes a text as far as its problems allow.
func (b *builder) read(text []byte) *schema.Config {
	root := b.parse(text)
	if len(b.problems) > 0 {
		return nil
	}
	if root == nil {
		b.refuse(nil, `this file is empty; a policy needs at least "version: 1"`)
		return nil
	}
	b.refuseDuplicates(root)
	if b.role != base && root.is(jsontree.Object) {
		b.keepProjectKeys(root)
	}
	if !b.validate(root, b.root, "a policy") {
		return nil
	}
	return b.build(root)
}

// blamePasting points out what a copy from a web page leaves in an invalid
// file, since the parsers stumble over it only later, or without naming it.
func (r *report) blamePasting(text []byte) {
	for pattern, message := range map[string]string{
		"(?m)^()```":              "remove the ``` lines of Markdown around the policy",
		`(?m)(^ *|[:,-] ?)\x{a0}`: "this is a no-break space; replace each in the file with a plain space",
	} {
		if found := regexp.MustCompile(pattern).FindSubmatchIndex(text); found != nil {
			line, column := newLines(text).locate(found[3])
			r.refuse(&node{line: line, column: column}, message)
		}
	}
}

// parse returns nil, and reports nothing, if the text holds no value.
func (r *report) parse(text []byte) *node {
	if !utf8.Valid(text) {
		r.refuse(nil, "this file is not UTF-8 text; save it as UTF-8")
		return nil
	}
	switch format(r.file) {
	case jsonFormat:
		return r.parseJSON(text)
	case cueFormat:
		return r.parseCUE(text)
	}
	return r.parseYAML(text)
}

type fileFormat int

const (
	yamlFormat fileFormat = iota
	jsonFormat
	cueFormat
)

func format(name string) fileFormat {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".json", ".jsonc":
		return jsonFormat
	case ".cue":
		return cueFormat
	}
	return yamlFormat
}

// decode follows and drops a byte order mark.
func decode(text []byte) []byte {
	text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), text) // these decoders replace what they cannot read
	return text
}
