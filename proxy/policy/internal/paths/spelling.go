package paths

import (
	"net/url"
	"path"
	"strings"
)

const (
	longestName = 1 << 10 // 255 characters in any encoding
	longestPath = 1 << 12
	// Windows allows more.
	longestWindowsPath = 3 << 15
)

// A spelling is a path that some server makes of a text; see [reading] for faint.
type spelling struct {
	text  string
	faint bool
}

// tooLong reports whether a path is too long for any file system even after it
// is cleaned. It reads from the end, where a name is known to stay as soon as
// it is seen, so that running text is dismissed after a few thousand bytes.
func tooLong(text string) bool {
	room, cancelled := longestPath, 0
	if onWindows {
		room = longestWindowsPath
	}
	for len(text) > longestName || room < len(text) {
		from := 0
		if cancelled == 0 {
			from = max(0, len(text)-longestName-1)
		}
		slash := from + strings.LastIndexByte(text[from:], '/')
		name := text[slash+1:]
		text = text[:max(slash, 0)]
		switch {
		case name == "" || name == ".":
		case name == "..":
			cancelled++
		case cancelled > 0:
			cancelled--
		default:
			if room -= len(name) + 1; room < 0 || len(name) > longestName {
				return true
			}
		}
	}
	return false
}

// schemeOf returns a URL's scheme, or "". One letter is a Windows drive.
func schemeOf(text string) string {
	const longestScheme = 64
	for i := range min(len(text), longestScheme) {
		switch c := text[i]; {
		case c == ':' && i > 1:
			return text[:i]
		case 'a' <= c|0x20 && c|0x20 <= 'z':
		case i == 0 || !strings.ContainsRune("0123456789+-.", rune(c)):
			return ""
		}
	}
	return ""
}

// fileURI returns the paths that servers make of what follows "file:".
func fileURI(rest string) (forms []spelling) {
	add := func(text string, faint bool) {
		whole := text
		if end := strings.IndexAny(text, "?#"); end >= 0 {
			text = text[:end]
		}
		forms = append(forms, spelling{unescape(text), faint})
		if text != whole {
			forms = append(forms, spelling{unescape(whole), faint})
		}
		if strings.Contains(whole, "%") { // not decoded at all, or only once the dots are gone
			dotted := strings.NewReplacer("%2e", ".", "%2E", ".").Replace(text)
			forms = append(forms, spelling{whole, true}, spelling{unescape(path.Clean(dotted)), faint})
		}
	}
	texts := []string{rest}
	if browser := strings.NewReplacer("\t", "", "\n", "", "\r", "", `\`, "/").Replace(rest); browser != rest {
		texts = append(texts, browser)
	}
	for _, text := range texts {
		after, hasHost := strings.CutPrefix(text, "//")
		host, _, _ := strings.Cut(after, "/")
		switch {
		case !hasHost && !strings.HasPrefix(text, "/"):
			add(text, false)
			add("/"+text, false)
		case !hasHost:
			add(text, false)
		case host == "" || strings.EqualFold(unescape(host), "localhost"):
			add("/"+strings.TrimPrefix(after[len(host):], "/"), false)
			if host != "" {
				add(after, true)
			}
		default: // servers drop the host, take it for a share, or just cut off "file://"
			add(after, false)
			add(after[len(host):], false)
			add(text, false)
		}
	}
	return forms
}

// unescape decodes percent escapes and, unlike net/url, leaves a stray % as it is.
func unescape(text string) string {
	var b strings.Builder
	for {
		at := strings.IndexByte(text, '%')
		if at < 0 {
			return b.String() + text
		}
		end := min(at+3, len(text))
		decoded, err := url.PathUnescape(text[at:end])
		if err != nil {
			decoded, end = "%", at+1
		}
		b.WriteString(text[:at])
		b.WriteString(decoded)
		text = text[end:]
	}
}

// localForms returns a path as this system reads it, with forward slashes.
func localForms(text string, windows bool, workingDir string) []spelling {
	if windows {
		return windowsForms(strings.ReplaceAll(text, `\`, "/"), workingDir)
	}
	forms := []spelling{{text, false}}
	if len(text) <= longestPath && strings.Contains(text, `\`) { // some servers take either slash anywhere
		forms = append(forms, spelling{strings.ReplaceAll(text, `\`, "/"), true})
	}
	if rest, ok := strings.CutPrefix(text, "/proc/self/cwd/"); ok { // the server's, not seatbelt's
		forms = append(forms, spelling{"./" + rest, false})
	}
	return forms
}

func windowsForms(text, workingDir string) []spelling {
	for _, prefix := range []string{"//?/", "//./", "/??/"} {
		if rest, ok := strings.CutPrefix(text, prefix); ok {
			if text = rest; len(rest) > 4 && strings.EqualFold(rest[:4], "UNC/") {
				text = "/" + rest[3:]
			} else if !hasDrive(rest) {
				text = "//?/" + rest // a device, or a volume by its id
			}
		}
	}
	var forms []spelling
	add := func(drive, rest string, faint bool) {
		forms = append(forms, spelling{drive + windowsNames(rest), faint})
	}
	switch names := strings.SplitN(text, "/", 5); {
	case hasDrive(text) && strings.HasPrefix(text[2:], "/"):
		add(text[:2], text[2:], false)
	case hasDrive(text): // from that drive's own working folder
		add(text[:2], "/"+text[2:], false)
		add("", text[2:], false)
	case !strings.HasPrefix(text, "/"):
		add("", text, false)
	case hasDrive(text[1:]): // as in a file: URI
		add(text[1:3], "/"+strings.TrimPrefix(text[3:], "/"), false)
	case names[1] == "" && len(names) > 3:
		add("", text, false)
		if share := names[3]; len(share) == 2 && share[1] == '$' { // //host/c$, where the host may be this one
			add(share[:1]+":", "/"+strings.Join(names[4:], ""), true)
		}
	default:
		if hasDrive(workingDir) {
			add(workingDir[:2], text, false)
		}
		if rest := strings.TrimPrefix(text, "/mnt"); len(rest) > 2 && rest[2] == '/' && hasDrive(rest[1:2]+":") {
			add(rest[1:2]+":", rest[2:], false) // as Git Bash and WSL write a drive
		}
	}
	return forms
}

func hasDrive(text string) bool {
	return len(text) >= 2 && text[1] == ':' && 'a' <= text[0]|0x20 && text[0]|0x20 <= 'z'
}

// windowsNames drops what Windows ignores in a name: a stream, and dots and spaces at the end.
func windowsNames(text string) string {
	names := strings.Split(text, "/")
	for i, name := range names {
		if name != "." && name != ".." && !strings.ContainsAny(name, "\r\n") {
			name, _, _ = strings.Cut(name, ":")
			names[i] = strings.TrimRight(name, ". ")
		}
	}
	return strings.Join(names, "/")
}
