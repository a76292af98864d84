package clients

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// BOM is the byte order mark that some Windows programs put first in a file.
const BOM = "\uFEFF"

// A Config is a parsed [File].
type Config struct {
	File
	Text   []byte // without any BOM
	HasBOM bool
	// Root indexes a copy of Text with comments and trailing commas blanked
	// out, so its spans hold for Text. It is missing if the file is blank.
	Root jsontree.Value
	// Loose is where the first comment or trailing comma is, or nil.
	Loose  *schema.Pos
	Tables []Table
}

// A Table is one object of servers in a config.
type Table struct {
	Scope string // the one project that it is for, or "" if it is the file's main table
	Value jsontree.Value
}

// Parse reads text as the file's content. An error never quotes the text.
func (f File) Parse(text []byte) (*Config, error) {
	c := &Config{File: f}
	c.Text, c.HasBOM = bytes.CutPrefix(text, []byte(BOM))
	if err := c.index(); err != nil {
		return nil, err
	}
	if c.Root.Exists() && c.Root.Kind() != jsontree.Object {
		return nil, c.problem(c.Root, "the file must hold a JSON object")
	}
	if c.Client.Key == "" {
		c.Client.Key = "mcpServers"
		if !c.Root.Get("mcpServers").Exists() && c.Root.Get("servers").Kind() == jsontree.Object {
			c.Client.Key = "servers"
		}
	}
	switch main := c.Root.Get(c.Client.Key); {
	case main.Kind() == jsontree.Object:
		c.Tables = append(c.Tables, Table{Value: main})
	case main.Kind() == jsontree.Array && !main.Empty(), main.Kind() == jsontree.String:
		return nil, c.problem(main, fmt.Sprintf("%q must be an object with a key for each server", c.Client.Key))
	}
	if c.Client.Scoped || c.Client.ID == other().ID {
		for _, project := range lastOfEach(c.Root.Get("projects")) {
			if servers := project.value.Get(c.Client.Key); servers.Kind() == jsontree.Object && project.key != "" {
				c.Tables = append(c.Tables, Table{project.key, servers})
			}
		}
	}
	return c, nil
}

// index leaves hujson, whose tree is many times the size of the text, to files that need it.
func (c *Config) index() (err error) {
	if c.Root, err = new(jsontree.Doc).Parse(c.Text, jsontree.Lenient); err == nil {
		return nil
	}
	if bytes.IndexByte(c.Text, 0) >= 0 {
		return schema.Problem{Pos: schema.Pos{File: c.Path}, Message: "this is not UTF-8 text; save it as UTF-8"}
	}
	// hujson needs a newline after a last comment, and a value after a file of nothing else.
	if _, err := hujson.Parse(slices.Concat(c.Text, []byte("\nnull"))); err == nil {
		if comment := bytes.IndexByte(c.Text, '/'); comment >= 0 {
			c.Loose = new(c.pos(comment))
		}
		return nil
	}
	plain, err := hujson.Standardize(slices.Concat(c.Text, []byte("\n")))
	if err != nil {
		return c.explain(err)
	}
	if c.Root, err = new(jsontree.Doc).Parse(plain, jsontree.Lenient); err != nil {
		return schema.Problem{Pos: schema.Pos{File: c.Path}, Message: err.Error()}
	}
	for i, b := range c.Text {
		if plain[i] != b {
			c.Loose = new(c.pos(i))
			break
		}
	}
	return nil
}

// explain rewords hujson's error, which may quote a secret.
func (c *Config) explain(err error) error {
	problem := schema.Problem{Pos: schema.Pos{File: c.Path}, Message: "invalid JSON"}
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &problem.Pos.Line, &problem.Pos.Column)
	switch cause := err.Error(); {
	case strings.Contains(cause, "invalid literal"):
		problem.Message += `: text needs double quotes around it, and each \ in it written as \\`
	case strings.Contains(cause, "expecting ','"):
		problem.Message += ": a comma or closing bracket is missing before this"
	case strings.Contains(cause, "unexpected EOF"):
		problem.Message += ": the file ends with a bracket, quote or comment still open"
	case strings.Contains(cause, "invalid character"):
		_, character, _ := strings.Cut(cause, "invalid character")
		problem.Message += ": unexpected" + character
	}
	return problem
}

func (c *Config) pos(offset int) schema.Pos {
	before := c.Text[:offset]
	return schema.Pos{File: c.Path, Line: 1 + bytes.Count(before, []byte("\n")), Column: offset - bytes.LastIndexByte(before, '\n')}
}

func (c *Config) problem(at jsontree.Value, message string) error {
	start, _ := at.Span()
	return schema.Problem{Pos: c.pos(start), Message: message}
}

// Source returns a value of c as it is written, with its comments.
func (c *Config) Source(v jsontree.Value) []byte {
	start, end := v.Span()
	return c.Text[start:end:end]
}

type member struct {
	key      string
	value    jsontree.Value
	index    int // among all of the object's members
	repeated bool
}

// lastOfEach returns the members that count: clients keep the last of two equal keys.
func lastOfEach(object jsontree.Value) []member {
	var members []member
	last := map[string]int{}
	for key, value := range object.Members() {
		name := decoded(key)
		_, repeated := last[name]
		last[name] = len(members)
		members = append(members, member{name, value, len(members), repeated})
	}
	return slices.DeleteFunc(members, func(m member) bool { return last[m.key] != m.index })
}
