package audit

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/seatbelt/seatbelt/schema/store"
)

// Options say what [Verify] may take on trust, and what else it holds a log to.
type Options struct {
	// Home is seatbelt's home, where the head is.
	Home string
	// Copy says that the log was written elsewhere, and so has no head here.
	Copy bool
	// From is the first entry that counts; what comes before it is not judged.
	From uint64
	// Archives are folders to which rotated files were moved.
	Archives []string
	// Checkpoint, if set, names an entry that the log must still hold.
	Checkpoint *Checkpoint
	// Key is the public key that must have signed it, in place of the home's.
	Key string
}

// A Report is the outcome of verifying one log.
type Report struct {
	Log     string `json:"log"`
	OK      bool   `json:"ok"`
	Format  string `json:"format"` // "seatbelt" or "mcpseatbelt"
	Files   int    `json:"files"`
	Entries int    `json:"entries"`
	Seq     uint64 `json:"seq"` // of the last entry
	Hash    string `json:"hash"`
	// Problems are the first signs that the log was changed.
	Problems []Finding `json:"problems"`
	// Notes are the first things worth knowing that are no such sign.
	Notes []Finding `json:"notes"`
	// Omitted counts the problems and notes that are not listed.
	Omitted int `json:"omitted,omitzero"`
	// IntactFrom is an entry from which a log with problems has none, or 0.
	IntactFrom uint64 `json:"intactFrom,omitzero"`
}

// A Finding is something at one place in a log.
type Finding struct {
	Kind    string `json:"kind"`
	File    string `json:"file"`
	Line    int    `json:"line,omitzero"`
	Message string `json:"message"`
}

// mostFindings bounds each list of a report.
const mostFindings = 20

// ErrNoLog says that there is neither a log at a path nor a head for one.
var ErrNoLog = errors.New("no call has been recorded there, or the log was removed together with its head")

// Verify checks the log at an absolute path, seatbelt's or mcpseatbelt's. It
// takes no lock and changes nothing, and writers may go on meanwhile. An error
// means that it could not tell.
func Verify(path string, o Options) (*Report, error) {
	if report, err := verify(path, o); err != nil || report.OK {
		return report, err
	}
	// One pass can cross a writer that makes the first head or replaces a torn
	// line. Tampering is still there on a second.
	return verify(path, o)
}

// An anchor is an entry that something outside the log says that it holds.
type anchor struct {
	head
	name  string // "the head" or "the checkpoint"
	held  bool
	other Finding // where a different entry has its number
}

func verify(path string, o Options) (*Report, error) {
	c := &chain{Options: o, reader: NewReader(path), tip: genesis(), Report: Report{Log: path, Format: "seatbelt"}}
	c.reader.archives = o.Archives
	defer c.reader.Close()
	// The head is read first, so that the log can only be further along.
	var err error
	if !o.Copy {
		if c.anchors, err = readHeads(path, o.Home); err != nil {
			return nil, err
		}
	}
	hasHead := len(c.anchors) > 0
	if o.Checkpoint != nil {
		c.anchors = append(c.anchors, &anchor{head: head{tip: o.Checkpoint.tip}, name: "the checkpoint"})
	}
	for _, a := range c.anchors {
		if a.seq < o.From {
			return nil, fmt.Errorf("%s is at entry %d, so it says nothing about the entries from %d", a.name, a.seq, o.From)
		}
	}
	for {
		line, whole, err := c.reader.nextRaw()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		c.check(line, whole)
	}
	return c.finish(hasHead)
}

// readHeads returns the head of a log. If its path now leads through a link, a
// head from before that counts too: the link may lead to another log.
func readHeads(path, home string) (heads []*anchor, err error) {
	for _, spelling := range slices.Compact([]string{path, filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path)), resolve(path)}) {
		name := headPath(spelling, home)
		const reads = 3 // one may be overtaken by updates of both slots
		for range reads {
			data, err := store.Read(name)
			if err = cmp.Or(err, checkHeadVersion(name, data)); err != nil {
				return nil, err
			}
			if h, slot := decodeHead(data); slot >= 0 {
				heads = append(heads, &anchor{head: h, name: "the head"})
				break
			}
		}
	}
	return heads, nil
}

// finish judges the end of the log.
func (c *chain) finish(hasHead bool) (*Report, error) {
	rest := c.reader.rest
	end := Finding{File: c.reader.path, Line: 1}
	if c.reader.current {
		end.Line += c.reader.number
	}
	if k, ok := c.parse(tidy(rest)); ok && (c.legacy || c.Copy && k.intact) { // for these a last newline proves nothing
		c.reader.number++
		c.check(rest, true)
		rest = nil
	}
	_, pending, err := siblings(c.reader.path)
	if err != nil {
		return nil, err
	}
	for _, name := range pending {
		c.note(Finding{File: name}, moved, "another tool's log was being moved aside; the next writer records it")
	}
	if c.Files == 0 && len(rest) == 0 && len(c.anchors) == 0 && len(pending) == 0 {
		return nil, fmt.Errorf("there is no log in %s: %w", c.Log, ErrNoLog)
	}

	chainProblems := len(c.Problems)
	for _, a := range c.anchors {
		c.holdTo(a, end, rest)
	}
	if c.Checkpoint != nil {
		if err := c.checkSigner(c.anchors[len(c.anchors)-1].held && len(c.Problems) == 0); err != nil {
			return nil, err
		}
	}
	if c.Seq, c.Hash = c.tip.seq, string(c.tip.hash[:]); c.Seq < c.From {
		c.problem(end, "cut", fmt.Sprintf("the log ends at entry %d, before entry %d", c.Seq, c.From))
	}
	switch {
	case c.legacy:
		c.Format = "mcpseatbelt"
		c.note(Finding{File: c.reader.path}, "no-head", "mcpseatbelt keeps no head, so entries cut from the end would not show")
	case c.Copy:
		c.note(Finding{File: c.reader.path}, "no-head", "a copy has no head, so entries cut from the end would not show, unless a checkpoint covers them")
	case !hasHead && c.Entries > 0:
		c.problem(end, "no-head", fmt.Sprintf("the head (%s) is missing or damaged, so entries may have been cut from here; if the log was copied or moved from elsewhere, use --copy", headPath(c.reader.path, c.Home)))
	}
	if len(c.Problems) == chainProblems && len(rest) > 0 {
		c.checkRest(end, rest, hasHead)
	}
	if c.OK = len(c.Problems) == 0; c.OK {
		c.IntactFrom = 0
	}
	if c.OK && c.newest > formatVersion {
		return nil, fmt.Errorf("%s has entries of format %d, from a newer seatbelt; upgrade this one to verify it", c.Log, c.newest)
	}
	return &c.Report, nil
}

// holdTo reports how the log fails to hold an anchor, if it does.
func (c *chain) holdTo(a *anchor, end Finding, rest []byte) {
	lost := span(c.tip.seq+1, a.seq)
	k, _ := parseLink(rest)
	switch {
	case a.held || a.seq == 0:
	case c.swapped && a.origin != [8]byte{}: // said at its first line
	case c.tip.seq < a.seq && a.seq <= c.tip.seq+c.damaged: // said at that line
	case a.other.File != "":
		c.problem(a.other, "rewritten", fmt.Sprintf("entry %d is not the one that %s names: the log was rewritten or replaced", a.seq, a.name))
	case c.legacy || c.Entries == 0 && len(c.Problems) > 0:
		c.problem(Finding{File: end.File, Line: 1}, "swapped", fmt.Sprintf("this is not the log that %s belongs to, which had reached entry %d", a.name, a.seq))
	case c.tip.seq >= a.seq:
		c.problem(end, "missing", fmt.Sprintf("entry %d, which %s names, is not in the log", a.seq, a.name))
	case absent(end.File):
		c.problem(Finding{File: end.File}, "missing-file", fmt.Sprintf("the log is missing, and with it %s that %s names", lost, a.name))
	case k.intact && k.tip == a.tip && k.follows(c.tip):
		c.problem(end, "resaved", "the last line has lost its newline, as an editor may do; add it back")
	case len(rest) > 0:
		c.problem(end, "cut", fmt.Sprintf("the log was cut inside this line: %s that %s names cannot be read", lost, a.name))
	default:
		c.problem(end, "cut", fmt.Sprintf("the log was cut here: it lacks %s that %s names", lost, a.name))
	}
}

// checkRest judges what follows the last newline of a log that holds its anchors.
func (c *chain) checkRest(end Finding, rest []byte, hasHead bool) {
	if hasHead || c.legacy || startsOurs(rest) {
		c.note(end, torn, "this line is being written, or was torn by a crash; the next writer recovers it")
	} else {
		c.problem(end, "damaged", notAnEntry)
	}
}

// checkMoved holds a file that was moved aside to its recorded digest.
func (c *chain) checkMoved(e Event) {
	path := filepath.Join(filepath.Dir(c.reader.path), filepath.Base(e.File))
	now, err := describeFile(path)
	switch {
	case err != nil:
		c.note(c.here(), moved, fmt.Sprintf("%s, where it can no longer be read", e))
	case now.SHA256 != e.SHA256:
		c.problem(c.here(), "edited", fmt.Sprintf("%s, and has been changed since", e))
	default:
		c.note(c.here(), moved, e.String())
	}
}

func (c *chain) problem(at Finding, kind, message string) {
	c.IntactFrom = 0
	c.list(&c.Problems, at, kind, message)
}

func (c *chain) note(at Finding, kind, message string) {
	c.list(&c.Notes, at, kind, message)
}

func (c *chain) list(findings *[]Finding, at Finding, kind, message string) {
	if at.Kind, at.Message = kind, message; len(*findings) < mostFindings {
		*findings = append(*findings, at)
	} else {
		c.Omitted++
	}
}

// span names a run of entries.
func span(first, last uint64) string {
	if first == last {
		return fmt.Sprintf("entry %d", first)
	}
	return fmt.Sprintf("entries %d to %d", first, last)
}
