package audit

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
)

const notAnEntry = "this line is not an entry of seatbelt or mcpseatbelt: it was added or damaged"

// A chain follows a log line by line. It goes on after a problem, so that each
// change is reported once, at its place, and as what it is.
type chain struct {
	Options
	Report
	reader  *Reader
	anchors []*anchor

	tip     tip
	legacy  bool   // the log is mcpseatbelt's
	newest  uint64 // the highest format version seen
	swapped bool   // entry 1 is not the one that the head knows
	damaged uint64 // lines since tip that were reported, and may each have been an entry
	astray  bool   // the last line was reported as out of place
	holes   []hole
	resaved map[string]bool // the causes reported for the current file
	end     Finding         // just past the last line of the file before
	last    Finding         // the last line
}

// A hole is a run of entries that was reported missing, and may yet turn up.
type hole struct {
	first, last uint64
	problem     int
}

func (c *chain) here() Finding { return Finding{File: c.reader.File(), Line: c.reader.number} }

func (c *chain) check(line []byte, whole bool) {
	if c.reader.number == 1 {
		c.Files++
		c.resaved, c.end = map[string]bool{}, Finding{File: c.last.File, Line: c.last.Line + 1}
	}
	defer func() { c.last = c.here() }()
	text := tidy(line)
	k, ok := c.parse(text)
	if k.intact && k.seq == c.From && c.From > 1 {
		c.restart(k)
	}
	resaved := len(text) != len(line) || len(text) == 0 || ok && !whole
	if resaved {
		c.checkSaving(line, whole)
	}
	switch {
	case len(text) == 0:
		return
	case !ok && startsOurs(text) && !bytes.HasSuffix(text, []byte(lineEnd)):
		c.problem(c.here(), "cut", "this line was cut short")
	case !ok:
		if c.damaged == 0 {
			c.problem(c.here(), "damaged", notAnEntry)
		}
	case !k.intact:
		c.problem(c.here(), "edited", fmt.Sprintf("entry %d was edited: the line does not match its hash", c.tip.seq+c.damaged+1))
	default:
		if c.checkEntry(&k); resaved {
			c.IntactFrom = 0
		}
		return
	}
	c.damaged++
}

// parse reads a line in the format of the log's first entry.
func (c *chain) parse(text []byte) (k link, ok bool) {
	if !c.legacy {
		if k, ok = parseLink(text); ok || c.Entries > 0 {
			return k, ok
		}
	}
	k, ok = parseMcpseatbeltLink(text)
	c.legacy = c.legacy || ok
	return k, ok
}

// restart forgets all that came before the entry that the user starts from.
func (c *chain) restart(k link) {
	c.Problems, c.Notes, c.Omitted, c.Entries, c.Files = nil, nil, 0, 0, 1
	c.tip, c.holes, c.damaged, c.swapped, c.resaved = tip{k.seq - 1, k.prev}, nil, 0, false, map[string]bool{}
	c.note(c.here(), "unchecked", fmt.Sprintf("what comes before entry %d was not checked", k.seq))
	for _, a := range c.anchors {
		a.held, a.other = false, Finding{}
	}
}

// checkSaving names what an editor or git has done to a line, once a file.
func (c *chain) checkSaving(line []byte, whole bool) {
	cause := "blank space was added, as an editor may do; remove it"
	switch {
	case bytes.HasPrefix(line, []byte(byteOrderMark)):
		cause = "the file was saved with a byte order mark (BOM), as an editor may do; save it as UTF-8 without one"
	case bytes.HasSuffix(line, []byte("\r")):
		cause = "the file was saved with CRLF line ends, as an editor or git may do; convert it back to LF"
	case !whole:
		cause = "the last line has lost its newline, as an editor may do; add it back"
	}
	if !c.resaved[cause] {
		c.resaved[cause] = true
		c.problem(c.here(), "resaved", cause)
	}
}

// checkEntry places a line that matches its own hash.
func (c *chain) checkEntry(k *link) {
	c.Entries++
	c.newest = max(c.newest, k.version)
	e, isEvent := k.event()
	inPlace := k.follows(c.tip)
	if !inPlace && !c.checkBreak(k, e) {
		c.astray, c.IntactFrom = true, 0
	} else {
		c.tip, c.astray = k.tip, false
	}
	c.damaged = 0
	for _, a := range c.anchors {
		if k.seq == 1 && a.origin != [8]byte{} && a.origin != [8]byte(k.hash[:]) && !c.swapped {
			c.swapped = true
			c.problem(c.here(), "swapped", "this is not the log that the head belongs to: it was replaced, or rewritten from its first entry")
		}
		if k.seq == a.seq {
			a.held, a.other = k.hash == a.hash, c.here()
		}
	}
	switch {
	case !isEvent || e.Kind == rotated || e.Kind == gap && !inPlace:
	case e.Kind == moved:
		c.checkMoved(e)
	case e.Kind == headless && !c.Copy && k.seq != c.From:
		c.problem(c.here(), "no-head", fmt.Sprintf("%s: entries before this line may have been cut", e))
	default:
		c.note(c.here(), e.Kind, e.String())
	}
	if c.IntactFrom == 0 && !c.astray && (!c.swapped || e.Kind == gap) {
		c.IntactFrom = k.seq
	}
}

// checkBreak reports why an entry does not follow the tip, and returns whether
// the chain goes on from it.
func (c *chain) checkBreak(k *link, e Event) (goOn bool) {
	next := c.tip.seq + 1
	if i := slices.IndexFunc(c.holes, func(h hole) bool { return h.first <= k.seq && k.seq <= h.last }); i >= 0 {
		if p := &c.Problems[c.holes[i].problem]; p.Kind != "reordered" {
			p.Kind, p.Message = "reordered", "the lines were reordered: this one stands before "+span(k.seq, k.seq)
		}
		return false
	}
	switch {
	case c.damaged > 0 && next < k.seq && k.seq <= next+c.damaged: // the lines between were reported
	case e.Kind == gap && k.seq <= next:
		if !c.swapped {
			c.problem(c.here(), "rewritten", fmt.Sprintf("what comes before this line was rewritten or replaced: writers went on from another entry %d", k.seq-1))
		}
	case k.seq < next:
		if !c.astray {
			c.problem(c.here(), "repeated", fmt.Sprintf("entry %d stands after entry %d: it was repeated or inserted", k.seq, c.tip.seq))
		}
		return false
	case k.seq == next:
		c.problem(c.here(), "rewritten", fmt.Sprintf("entry %d does not chain to the line before it: one of them was rewritten or replaced", k.seq))
	case c.swapped && e.Kind == gap:
	default:
		c.checkHole(next+c.damaged, k.seq-1, e)
	}
	return true
}

func (c *chain) checkHole(first, last uint64, e Event) {
	lost, listed := span(first, last), len(c.Problems)
	startsFile := c.reader.number == 1
	switch {
	case e.Kind == gap && startsFile:
		c.problem(c.here(), "cut", fmt.Sprintf("the log lacks %s: it was deleted or emptied, and writers went on from its head", lost))
	case e.Kind == gap:
		c.problem(c.here(), "cut", fmt.Sprintf("the log lacks %s: it was cut here, and writers went on from its head", lost))
	case e.Kind == rotated && startsFile && filepath.Base(c.end.File) == e.File:
		c.problem(c.end, "cut", fmt.Sprintf("this rotated file was cut here: it lacks %s", lost))
	case e.Kind == rotated && startsFile && absent(filepath.Join(filepath.Dir(c.reader.path), filepath.Base(e.File))):
		c.problem(c.here(), "missing-file", fmt.Sprintf("the log lacks %s: the rotated file %s is missing; if you archived it, use --archive DIR or --from %d", lost, e.File, last+1))
	default:
		c.problem(c.here(), "deleted", fmt.Sprintf("the log lacks %s: deleted before this line", lost))
		if len(c.Problems) > listed {
			c.holes = append(c.holes, hole{first, last, listed})
		}
	}
}
