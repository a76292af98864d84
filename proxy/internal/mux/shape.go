package mux

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// Clients check a list as a whole, so one malformed item would cost them every
// server's. A shape is an example of what the specification demands of an item:
// a value must be of the example's kind, and be one of the words of a string
// that has any. A key that ends in ! is required, and * stands for every key.
const (
	describedShape  = `"name!":"","title":"","description":"","_meta":{},"icons":[{"src!":"","mimeType":"","sizes":[""],"theme":"light dark"}]`
	toolShape       = describedShape + `,"annotations":{"title":"","readOnlyHint":true,"destructiveHint":true,"idempotentHint":true,"openWorldHint":true}`
	objectShape     = `{"type!":"object","properties":{"*":{}},"required":[""]}`
	legacyToolShape = toolShape + `,"inputSchema!":` + objectShape + `,"outputSchema":` + objectShape + `,"execution":{"taskSupport":"required optional forbidden"}`
	modernToolShape = toolShape + `,"inputSchema!":{"type!":"object"},"outputSchema":{}`
	promptShape     = describedShape + `,"arguments":[{"name!":"","description":"","required":true}]`
	contentShape    = describedShape + `,"mimeType":"","annotations":{"audience":["user assistant"],"priority":0,"lastModified":""}`
)

const capabilitiesShape = `{"tools":{"listChanged":true},"prompts":{"listChanged":true},"resources":{"listChanged":true,"subscribe":true},` +
	`"logging":{},"completions":{},"experimental":{"*":{}},"extensions":{"*":{}},"tasks":{"list":{},"cancel":{},"requests":{"tools":{"call":{}}}}}`

// malformed reports which offers to leave out of a list, and tells the user why.
func (h *hub) malformed(k kind, offers []offer) []bool {
	const mostNamed = 5
	shape, out, faults := k.shape(h.session.handshake == nil), make([]bool, len(offers)), map[*member][]string{}
	for i, o := range offers {
		if fault := misfit(o.item, shape); fault != "" {
			out[i], faults[o.member] = true, append(faults[o.member], fmt.Sprintf("in %.100q, %.200s", o.name, fault[1:]))
		}
	}
	for _, m := range h.members {
		if named := faults[m]; named != nil {
			if len(named) > mostNamed {
				named = append(named[:mostNamed], fmt.Sprintf("and %d more", len(named)-mostNamed))
			}
			h.report(m, m.says(fmt.Sprintf("has malformed %ss, which the list leaves out: %s", k.spec().noun, strings.Join(named, "; "))))
		}
	}
	return out
}

// shape returns the shape of an item of this kind in an era.
func (k kind) shape(modern bool) jsontree.Value {
	members := [kinds]string{
		tools:     legacyToolShape,
		prompts:   promptShape,
		resources: `"size":0,` + contentShape,
		templates: contentShape,
	}[k]
	if k == tools && modern {
		members = modernToolShape
	}
	return constant("{" + members + "}")
}

// misfit returns the path to the first part of v that is not of its shape, and
// what is wrong there, such as ".inputSchema is missing". It returns "" if v fits.
func misfit(v, shape jsontree.Value) string {
	if v.Kind() != shape.Kind() {
		return " is not a JSON " + shape.Kind().String()
	}
	if words := shape.Text(); words != "" && !slices.Contains(strings.Fields(words), v.Text()) {
		return " is not " + strings.ReplaceAll(words, " ", " or ")
	}
	for example := range shape.Items() {
		for item := range v.Items() {
			if fault := misfit(item, example); fault != "" {
				return "[]" + fault
			}
		}
	}
	for key, example := range shape.Members() {
		name, required := bytes.CutSuffix(key.Bytes(), []byte("!"))
		for own, member := range v.Members() {
			if key.Is("*") || bytes.Equal(own.Bytes(), name) {
				if fault := misfit(member, example); fault != "" {
					return "." + own.Text() + fault
				}
				required = false
			}
		}
		if required {
			return "." + string(name) + " is missing"
		}
	}
	return ""
}
