package clients

import (
	"slices"
	"strings"
)

// A Wrapper is the command line of an entry that runs seatbelt.
type Wrapper struct {
	Gateway bool
	Flags   []Flag
	// Inner is where the server's own command starts in the entry's Words, or 0 if it has none.
	Inner int
}

// A Flag is one of a [Wrapper]'s, under its long name.
type Flag struct {
	Name, Value string
	Start, End  int // in the entry's Words
}

// IsSeatbelt reports whether a path, for any system, is one that seatbelt's binary
// goes by: its name, perhaps followed by a system or a version, as a download is.
func IsSeatbelt(command string) bool {
	name := strings.ToLower(command[strings.LastIndexAny(command, `/\`)+1:])
	rest, ok := strings.CutPrefix(strings.TrimSuffix(name, ".exe"), "seatbelt")
	if !ok || rest == "" {
		return ok
	}
	rest = strings.TrimLeft(rest, "-_@v")
	return strings.IndexAny(rest, "0123456789") == 0 ||
		slices.ContainsFunc([]string{"linux", "darwin", "windows"}, func(system string) bool { return strings.HasPrefix(rest, system) })
}

// Wrapper returns how the entry runs seatbelt, or nil if it does not.
func (e Entry) Wrapper() *Wrapper {
	if e.Fault != nil || len(e.Words) < 2 || !IsSeatbelt(e.Words[0]) || e.Words[1] != "wrap" && e.Words[1] != "gateway" {
		return nil
	}
	w := &Wrapper{Gateway: e.Words[1] == "gateway"}
	at := 2
	for at < len(e.Words) && strings.HasPrefix(e.Words[at], "-") {
		name, value, joined := strings.Cut(e.Words[at], "=")
		flag := Flag{name, value, at, at + 1}
		if at++; name == "--" {
			break
		}
		if slices.Contains([]string{"-p", "-c", "--config"}, name) {
			flag.Name = "--policy"
		}
		if !joined && at < len(e.Words) && !slices.Contains([]string{"--non-interactive", "--no-auth", "--dry-run"}, name) {
			flag.Value, flag.End = e.Words[at], at+1
			at++
		}
		w.Flags = append(w.Flags, flag)
	}
	if at < len(e.Words) && !w.Gateway {
		w.Inner = at
	}
	return w
}

// Flag returns the flag with a long name, or the zero Flag.
func (w *Wrapper) Flag(name string) Flag {
	if i := slices.IndexFunc(w.Flags, func(f Flag) bool { return f.Name == name }); i >= 0 {
		return w.Flags[i]
	}
	return Flag{}
}
