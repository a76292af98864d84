package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
)

// Every line has this frame, in every version of the format, so that the chain
// can be followed without parsing JSON:
//
//	{"v":1,"seq":7,…,"prevHash":"…","hash":"…"}
const (
	formatVersion = 1

	versionKey = `{"v":`
	seqKey     = `,"seq":`
	prevKey    = `,"prevHash":"`
	hashKey    = `,"hash":"`
	lineEnd    = `"}`

	hashMemberSize = len(hashKey) + len(digest{}) + len(lineEnd)
	prevMemberSize = len(prevKey) + len(digest{}) + len(`"`)

	mcpseatbeltSeqKey = `{"seq":`

	byteOrderMark = "\uFEFF"
)

// A digest is a SHA-256 in hex, as it stands in a line.
type digest [2 * sha256.Size]byte

func digestOf(text []byte) (d digest) {
	sum := sha256.Sum256(text)
	hex.Encode(d[:], sum[:])
	return d
}

// A tip is the end of a chain.
type tip struct {
	seq  uint64
	hash digest
}

// genesis is the tip of a chain with no entries.
func genesis() tip { return tip{hash: digest(bytes.Repeat([]byte("0"), len(digest{})))} }

// begin starts the line that follows t. Members come next, and then seal.
func (t *tip) begin(b []byte) []byte {
	b = strconv.AppendUint(append(b, versionKey...), formatVersion, 10)
	return strconv.AppendUint(append(b, seqKey...), t.seq+1, 10)
}

// seal ends a line, and returns it with the tip that it makes.
func (t *tip) seal(line []byte) ([]byte, tip) {
	line = append(append(append(line, prevKey...), t.hash[:]...), '"')
	hash := digestOf(line)
	return append(append(append(line, hashKey...), hash[:]...), lineEnd+"\n"...), tip{t.seq + 1, hash}
}

// A link is what a line claims about its place in the chain.
type link struct {
	tip
	prev    digest
	version uint64 // 0 for mcpseatbelt's format
	members []byte // those between seq and prevHash
	intact  bool   // the line has the hash that it claims
}

func (l *link) follows(t tip) bool { return l.seq == t.seq+1 && l.prev == t.hash }

// parseLink reads the frame of a line without its newline.
func parseLink(line []byte) (l link, ok bool) {
	version, rest, ok := cutNumber(line, versionKey)
	if !ok || !l.readFrame(rest, seqKey) {
		return l, false
	}
	l.version, l.intact = version, digestOf(line[:len(line)-hashMemberSize]) == l.hash
	return l, true
}

// parseMcpseatbeltLink reads a line of mcpseatbelt, which hashes an entry as a
// whole object with no hash, and with a null reason where the line has none.
func parseMcpseatbeltLink(line []byte) (l link, ok bool) {
	if !l.readFrame(line, mcpseatbeltSeqKey) {
		return l, false
	}
	prevAt := len(line) - hashMemberSize - prevMemberSize
	for _, reason := range []string{`,"reason":null`, ""} {
		hashed := bytes.Join([][]byte{line[:prevAt], []byte(reason), line[prevAt:][:prevMemberSize], []byte("}")}, nil)
		l.intact = l.intact || digestOf(hashed) == l.hash
	}
	return l, true
}

// framed reports whether text is a whole line of either tool.
func framed(text []byte) bool {
	_, ours := parseLink(tidy(text))
	return ours || new(link).readFrame(tidy(text), mcpseatbeltSeqKey)
}

func (l *link) readFrame(text []byte, seqKey string) (ok bool) {
	l.seq, text, ok = cutNumber(text, seqKey)
	end := len(text) - hashMemberSize - prevMemberSize
	if !ok || end < 0 {
		return false
	}
	prev, hasPrev := bytes.CutPrefix(text[end:], []byte(prevKey))
	hash, hasHash := bytes.CutPrefix(text[end+prevMemberSize:], []byte(hashKey))
	if !hasPrev || !hasHash || !bytes.HasSuffix(text, []byte(lineEnd)) {
		return false
	}
	l.members, l.prev, l.hash = text[:end], digest(prev), digest(hash)
	return true
}

// cutNumber reads a key and the positive number after it.
func cutNumber(text []byte, key string) (n uint64, rest []byte, ok bool) {
	text, ok = bytes.CutPrefix(text, []byte(key))
	end := bytes.IndexByte(text, ',')
	if !ok || end < 0 {
		return 0, nil, false
	}
	n, err := strconv.ParseUint(string(text[:end]), 10, 63)
	return n, text[end:], err == nil && n > 0
}

// startsOurs reports whether text could be the start of a line of seatbelt's.
func startsOurs(text []byte) bool {
	text = bytes.TrimLeft(text, byteOrderMark+"\r\n")
	_, rest, ok := cutNumber(text, versionKey)
	return ok && bytes.HasPrefix(rest, []byte(seqKey)) || bytes.HasPrefix(new(tip).begin(nil), text)
}
