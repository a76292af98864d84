package proxy

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/seatbelt/seatbelt/proxy/gate"
	"github.com/seatbelt/seatbelt/proxy/memory"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A catalog is what one server has listed of its tools, and how that compares
// with their pins. It is safe for concurrent use.
type catalog struct {
	proxy    *Proxy
	label    string
	identity memory.Server
	recheck  chan struct{} // asks the relay to look at the pins again

	mu      sync.Mutex
	tools   map[string]*tool // from listings since the server last said that they changed
	pages   map[string]*tool // of the client's listing that is under way; nil if it began unseen or is outdated
	absent  map[string]bool  // names that a listing was made for in vain
	failure error            // why seatbelt's own listing failed
	expires time.Time        // zero if the server will say when its tools change
	edition int              // counts the times that the tools may have changed
	shown   map[string]*shownTool
	pinned  *memory.Pinned
	damage  error
}

// A tool is one definition as the server gave it.
type tool struct {
	definition jsontree.Value
	digest     string
	hints      *schema.Hints
}

// retryListing is the least time between listings that seatbelt makes because
// the last one failed or has expired.
const retryListing = 10 * time.Second

func newCatalog(p *Proxy, label string, identity memory.Server) *catalog {
	return &catalog{
		proxy: p, label: label, identity: identity, recheck: make(chan struct{}, 1),
		tools: map[string]*tool{}, absent: map[string]bool{}, shown: map[string]*shownTool{},
	}
}

// invalidate forgets the listings so far.
func (c *catalog) invalidate() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forget()
	c.pages = nil
	c.edition++
}

func (c *catalog) currentEdition() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.edition
}

func (c *catalog) forget() {
	clear(c.tools)
	clear(c.absent)
	c.failure, c.expires = nil, time.Time{}
}

// readTools adds the definitions in one page of a listing to tools. The page's
// bytes must stay as they are.
func readTools(tools map[string]*tool, page jsontree.Value) map[string]*tool {
	for definition := range page.Get("tools").Items() {
		name, hints := definition.Get("name").Text(), schema.ReadHints(definition.Get("annotations"))
		t := &tool{definition, definition.Digest(), &hints}
		if twin := tools[name]; twin != nil && twin.digest != t.digest { // which of the two would run?
			t.digest, t.hints = fmt.Sprintf("%x", sha256.Sum256([]byte(twin.digest+t.digest))), nil
		}
		tools[name] = t
	}
	return tools
}

// learn takes in listed tools, and checks them against the pins. If they are
// all of the server's, last is the listing's final page. It needs the lock.
func (c *catalog) learn(tools map[string]*tool, last jsontree.Value) {
	whole := last.Exists()
	if whole {
		c.forget()
		// A modern server announces changes only to a client that subscribes.
		if ttl, modern := last.Get("ttlMs").Float(); modern {
			c.expires = time.Now().Add(max(retryListing, time.Duration(min(ttl, 1e12))*time.Millisecond))
		}
	}
	maps.Copy(c.tools, tools)

	book := c.proxy.Gate.Rulebook()
	listed := make(map[string]memory.Tool, len(tools))
	for name, t := range tools {
		listed[name] = c.pin(t)
	}
	before := c.pinned
	if c.pinned, c.damage = c.proxy.Gate.Pins().Observe(c.identity, listed, whole); c.damage != nil {
		if book.WatchesTools() {
			c.proxy.say(c.damage.Error())
		}
		return
	}
	if before == nil || before.Summary() != c.pinned.Summary() {
		c.announce(book)
	}
}

// announce tells the user of changes that matter to the policy.
func (c *catalog) announce(book *gate.Rulebook) {
	if len(c.pinned.Changes) > 0 && book.WatchesTools() {
		c.proxy.say(fmt.Sprintf("the tools of %s have changed: %s; see \"seatbelt pins\"", c.identity.Label, c.pinned.Summary()))
		c.recheckSoon()
	}
	denied := book.Policy.Denied(c.label)
	for _, name := range c.pinned.Changed() {
		if c.pinned.Change(name) == "removed" && slices.Contains(denied, name) {
			c.proxy.say(fmt.Sprintf("%s no longer lists %s, which a deny rule names; if it was renamed, the rule does not cover it now", c.identity.Label, name))
		}
	}
}

func (c *catalog) recheckSoon() {
	select {
	case c.recheck <- struct{}{}:
	default:
	}
}

// learnWhole takes the outcome of a listing that seatbelt began at an edition. If
// the tools have changed since, it serves only the calls that are already waiting.
func (c *catalog) learnWhole(edition int, pages []jsontree.Value, failure error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if failure != nil {
		c.forget()
		c.failure, c.expires = failure, time.Now().Add(retryListing)
		c.rereadPins()
	} else {
		tools := map[string]*tool{}
		for _, page := range pages {
			readTools(tools, page)
		}
		c.learn(tools, pages[len(pages)-1])
	}
	if edition != c.edition {
		c.expires = time.Now()
	}
}

// describe tells a call what is known of its tool: its hints, and whether it has changed.
func (c *catalog) describe(call *gate.Call) {
	if call.Kind != schema.Tool {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.expires.IsZero() && call.Time.After(c.expires) {
		c.forget()
	}
	if call.Unlisted = c.tools[call.Name] == nil && !c.absent[call.Name] && c.failure == nil; !call.Unlisted {
		c.fill(call)
	}
}

// describeListed is describe after a listing, when no more can be found out.
func (c *catalog) describeListed(call *gate.Call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tools[call.Name] == nil {
		if len(c.absent) == boundedSize {
			clear(c.absent)
		}
		c.absent[call.Name] = true
	}
	c.fill(call)
	call.Unlisted = false
}

func (c *catalog) fill(call *gate.Call) {
	t := c.tools[call.Name]
	if t != nil {
		call.Hints = t.hints
	} else {
		call.ListingFailure = c.failure
	}
	if call.Change = nil; !c.proxy.Gate.Rulebook().WatchesTools() || c.change(call.Name, t) == nil {
		return
	}
	c.rereadPins() // someone may have accepted the change, or deleted a damaged file
	call.Change = c.change(call.Name, t)
	call.Unlisted = c.damage == nil && !c.pinned.Complete && t != nil // to pin the tools anew
}

func (c *catalog) rereadPins() { c.pinned, c.damage = c.proxy.Gate.Pins().Read(c.identity.ID) }

// change says why a tool, which is nil if it was not listed, is not as pinned. It may be nil.
func (c *catalog) change(name string, t *tool) *gate.ToolChange {
	switch {
	case c.damage != nil:
		return &gate.ToolChange{Damage: c.damage}
	case t == nil && c.failure != nil && len(c.pinned.Tools) > 0:
		return &gate.ToolChange{Cause: "This tool may have changed since it was pinned: " + strings.TrimSuffix(c.failure.Error(), ".") + "."}
	case t == nil, c.pinned.Accepts(name, t.digest):
		return nil
	}
	// Another proxy may have seen other definitions since; the person is asked about this one.
	update := *c.pinned
	if update.Changes[name].Digest != t.digest {
		update.Changes = map[string]memory.Tool{name: c.pin(t)}
	}
	if update.Change(name) == "new" {
		return &gate.ToolChange{Update: &update, Cause: "This tool has appeared since the server's tools were pinned."}
	}
	return &gate.ToolChange{Update: &update, Cause: "This tool's definition has changed since it was pinned."}
}

// pin returns a tool as it is stored, without any secret in it.
func (c *catalog) pin(t *tool) memory.Tool {
	redactor := c.proxy.Gate.Rulebook().Redactor
	secrets := redactor.Find(t.definition, redactor.Types([]string{"credentials"}))
	return memory.Tool{Digest: t.digest, Definition: secrets.AppendPayload(nil, schema.Redacted)}
}
