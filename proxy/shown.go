package proxy

import (
	"fmt"
	"maps"
	"strings"

	"github.com/seatbelt/seatbelt/proxy/gate"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A view is how a tool's definition is changed on its way to the client.
type view struct {
	hidden     bool
	withheld   bool // it has changed, and its new wording is kept from the model
	schemaless bool // its outputSchema is left out, since results may not fit it
}

// A shownTool is a tool as the client last got it.
type shownTool struct {
	*tool
	view
	takesWarning bool // the client would accept one more key in structuredContent
}

// present takes in a page of the client's listing, and returns the edits that
// make it what the client is to see. The page's bytes must stay as they are.
func (c *catalog) present(page jsontree.Value, first bool) (edits []jsontree.Edit) {
	c.mu.Lock()
	defer c.mu.Unlock()
	tools := readTools(map[string]*tool{}, page)
	if first {
		c.pages = map[string]*tool{}
	}
	if c.pages != nil {
		maps.Copy(c.pages, tools)
	}
	if c.pages != nil && page.Get("nextCursor").Text() == "" {
		c.learn(c.pages, page)
		maps.DeleteFunc(c.shown, func(name string, _ *shownTool) bool { return c.pages[name] == nil })
		c.pages = nil
	} else {
		c.learn(tools, jsontree.Value{})
	}

	book := c.proxy.Gate.Rulebook()
	for name, t := range tools {
		v, output := c.view(book, name, t), t.definition.Get("outputSchema")
		c.shown[name] = &shownTool{t, v, v.schemaless || v.withheld || !output.Exists() || takesAnyKey(output)}
	}
	for definition := range page.Get("tools").Items() {
		name := definition.Get("name").Text()
		switch shown := c.shown[name]; {
		case shown.hidden:
		case shown.withheld:
			edits = append(edits, definition.Replace(c.standIn(name, definition)))
		case shown.schemaless:
			edits = append(edits, definition.Remove(func(key jsontree.Value) bool { return key.Is("outputSchema") })...)
		}
	}
	return append(edits, page.Get("tools").Remove(func(definition jsontree.Value) bool { return c.shown[definition.Get("name").Text()].hidden })...)
}

func (c *catalog) view(book *gate.Rulebook, name string, t *tool) (v view) {
	settings := book.Settings(c.label, schema.Tool, name)
	output := t.definition.Get("outputSchema")
	v.schemaless = output.Exists() && redactionCouldBreak(output, book.Redactor, book.Redactor.Types(settings.RedactResults))
	if book.Config.Observe {
		return v
	}
	hints := t.hints
	if v.withheld = book.WatchesTools() && c.change(name, t) != nil; v.withheld {
		hints = nil
	}
	outlook := book.Policy.Outlook(c.label, name, hints)
	v.hidden = outlook.Hidden
	v.schemaless = v.schemaless || output.Exists() && (outlook.May(schema.Warn) || book.Evaluates(settings))
	return v
}

// review reports whether the client's listing is outdated, once for each
// change, and whether any of it is withheld.
func (c *catalog) review() (outdated, withheld bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	book := c.proxy.Gate.Rulebook()
	for _, shown := range c.shown {
		if shown.withheld {
			c.rereadPins()
			break
		}
	}
	for name, shown := range c.shown {
		now := c.view(book, name, shown.tool)
		outdated, withheld = outdated || now != shown.view, withheld || now.withheld
		shown.view = now
	}
	return outdated, withheld
}

// takesWarning reports whether the client would accept a warning in a tool's structuredContent.
func (c *catalog) takesWarning(name string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.shown[name] == nil || c.shown[name].takesWarning
}

// standIn returns the definition that is listed for a changed tool. It has
// none of the new wording, which may be in a schema as well as a description.
func (c *catalog) standIn(name string, definition jsontree.Value) []byte {
	var pinned jsontree.Value
	if c.pinned != nil {
		pinned = c.pinned.Tools[name].Tree()
	}
	description := strings.TrimSpace(pinned.Get("description").Text() +
		"\n\n[seatbelt] This tool is new or has changed. Its new description is withheld until the user accepts the change.")
	input := pinned.Get("inputSchema").Raw()
	if now := definition.Get("inputSchema"); input == nil || now.Digest() != pinned.Get("inputSchema").Digest() {
		input = skeleton(now)
	}
	return fmt.Appendf(nil, `{"name":%s,"description":%s,"inputSchema":%s}`, jsontree.Quote(name), jsontree.Quote(description), input)
}
