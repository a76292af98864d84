package record

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/proxy/gate"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A transcript holds the calls of a client's transcript until their results
// have come, which say whether they were refused.
type transcript struct {
	waiting []*use
	project *string // Cursor's, once it has been looked for
}

type use struct {
	*Record
	id      string
	settled bool
}

// release returns the first waiting call if it need wait no longer, or nil.
func (t *transcript) release(ended bool) *Record {
	const mostWaiting = 64
	if len(t.waiting) == 0 || !t.waiting[0].settled && !ended && len(t.waiting) < mostWaiting {
		return nil
	}
	first := t.waiting[0]
	t.waiting = slices.Delete(t.waiting, 0, 1)
	return first.Record
}

// readTranscript takes in a line of Claude Code's or Cursor's, and reports whether it made MCP calls.
func (r *reader) readTranscript(line jsontree.Value, template *Record) (calls bool) {
	for block := range line.Get("message").Get("content").Items() {
		if block.Get("type").Is("tool_result") {
			for _, u := range r.transcript.waiting {
				if !u.settled && block.Get("tool_use_id").Is(u.id) {
					u.settled, u.Failed = true, block.Get("is_error").True()
					u.Call.Ran = !u.Failed
				}
			}
		}
		if !block.Get("type").Is("tool_use") {
			continue
		}
		record, id := *template, block.Get("id").Text()
		if !r.readUse(line, block, &record) || id != "" && !r.seen.add(id) { // a resumed session repeats its past
			continue
		}
		record.Call.Kind, record.Call.Args, record.Call.Ran = cmp.Or(record.Call.Kind, schema.Tool), detach(record.Call.Args), true
		record.Client = cmp.Or(line.Get("sessionId").Text(), record.Client)
		record.Timeless = record.Call.Time.UnmarshalText(line.Get("timestamp").Bytes()) != nil // Cursor writes none
		r.transcript.waiting, calls = append(r.transcript.waiting, &use{&record, id, id == ""}), true
	}
	return calls
}

// readUse reads a tool_use block, and returns false if it is one of the client's built-in tools.
func (r *reader) readUse(line, block jsontree.Value, record *Record) bool {
	name, input, dir := block.Get("name").Text(), block.Get("input"), line.Get("cwd").Text()
	switch qualified, mcp := strings.CutPrefix(name, "mcp__"); {
	case mcp && strings.Contains(qualified, "__"):
		record.Server, record.Call.Name, record.Guessed = r.splitName(qualified)
		record.Call.Args = input
	case name == "ReadMcpResourceTool":
		uri := input.Get("uri").Text()
		record.Server, record.Call.Kind, record.Call.Name, record.Call.Args = input.Get("server").Text(), schema.Resource, uri, gate.ResourceArgs(uri)
	case name == "CallMcpTool", name == "CallDynamicTool":
		record.Server = r.cursorServer(cmp.Or(input.Get("server").Text(), input.Get("namespace").Text()))
		record.Call.Name, record.Call.Args = input.Get("toolName").Text(), input.Get("arguments")
		if text := record.Call.Args.Bytes(); text != nil { // arguments as a string of JSON
			record.Call.Args, _ = jsontree.Parse(text)
			record.Guessed = !record.Call.Args.Exists()
		}
		dir = r.cursorProject()
	default:
		return false
	}
	// Without its folder the project is unknown, and not the one that simulate runs in.
	if record.Placed, record.Placeless = true, dir == ""; dir != "" {
		record.Call.Place = schema.Env{UserHome: r.Env.UserHome, Dir: dir}.Place(schema.Server{})
	}
	return record.Call.Name != ""
}

// splitName cuts Claude Code's SERVER__TOOL in two, though either may hold "__".
func (s *Source) splitName(qualified string) (server, tool string, guessed bool) {
	if behind, ok := strings.CutPrefix(qualified, "seatbelt__"); ok && strings.Contains(behind, "__") {
		qualified = behind // a gateway's prefixed name
	}
	for _, label := range s.Servers {
		if rest, ok := strings.CutPrefix(qualified, strings.Map(inToolNames, label)+"__"); ok && len(label) > len(server) {
			server, tool = label, rest
		}
	}
	if server != "" {
		return server, tool, false
	}
	i := strings.LastIndex(qualified, "__")
	return qualified[:i], qualified[i+2:], strings.Contains(qualified[:i], "__")
}

// inToolNames is how Claude Code writes a character of a server's name.
func inToolNames(r rune) rune {
	if r == '-' || isAlphanumeric(r) {
		return r
	}
	return '_'
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// cursorServer takes off the prefix that says where a server was configured.
func (r *reader) cursorServer(name string) string {
	if slices.Contains(r.Servers, name) {
		return name
	}
	if _, rest, found := strings.Cut(name, "-"+filepath.Base(r.cursorProject())+"-"); found && strings.HasPrefix(name, "project-") {
		return rest
	}
	return strings.TrimPrefix(name, "user-")
}

// cursorProject returns the folder that the transcript belongs to, or "". Cursor
// keeps it under that folder's path, written with dashes.
func (r *reader) cursorProject() string {
	if r.transcript.project == nil {
		before, _, found := strings.Cut(filepath.ToSlash(r.Env.Abs(r.name)), "/agent-transcripts/")
		if r.transcript.project = new(""); found {
			volume := filepath.VolumeName(r.Env.UserHome)
			*r.transcript.project = findFolder(volume+string(filepath.Separator), strings.TrimPrefix(dashed(filepath.Base(before)), dashed(volume)))
		}
	}
	return *r.transcript.project
}

// dashed returns the words of a path in lower case, each followed by a dash.
func dashed(path string) (text string) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(path), func(r rune) bool { return !isAlphanumeric(r) }) {
		text += word + "-"
	}
	return text
}

// findFolder returns the folder below dir whose dashed path is rest, or "".
func findFolder(dir, rest string) string {
	if rest == "" {
		return dir
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if below, ok := strings.CutPrefix(rest, dashed(entry.Name())); ok && below != rest && !entry.Type().IsRegular() {
			if found := findFolder(filepath.Join(dir, entry.Name()), below); found != "" {
				return found
			}
		}
	}
	return ""
}

// recentIDs remembers at least the latest mostIDs, in bounded memory.
type recentIDs struct {
	seed          maphash.Seed
	recent, older map[uint64]struct{}
}

const mostIDs = 50_000

// add reports whether an id is new.
func (s *recentIDs) add(id string) bool {
	if s.recent == nil {
		s.seed = maphash.MakeSeed()
	}
	if s.recent == nil || len(s.recent) == mostIDs {
		s.older, s.recent = s.recent, map[uint64]struct{}{}
	}
	hash := maphash.String(s.seed, id)
	_, recent := s.recent[hash]
	_, older := s.older[hash]
	s.recent[hash] = struct{}{}
	return !recent && !older
}

// detach copies a value out of a line that may hold other calls, and much else.
func detach(v jsontree.Value) jsontree.Value {
	copied, _ := new(jsontree.Doc).Parse(bytes.Clone(v.Raw()), jsontree.Lenient) // missing stays missing
	return copied
}
