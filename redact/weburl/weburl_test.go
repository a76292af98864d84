package weburl

import "testing"

func TestShow(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]struct {
		shown string
		whole bool
	}{
		"HTTPS://Example.com:443/v1/mcp/#x":  {"https://example.com/v1/mcp/", true},
		"http://[::1]:8080":                  {"http://[::1]:8080", true},
		"https://me:secret@example.com/mcp":  {"https://example.com/mcp", false},
		"https://example.com/mcp?key=secret": {"https://example.com/mcp", false},
		"https://example.com/api/secret/mcp": {"https://example.com/api/...", false},
	} {
		u, err := Parse(" " + text + "\r\n")
		if err != nil {
			t.Fatal(err)
		}
		if shown, whole := Show(u); shown != want.shown || whole != want.whole {
			t.Errorf("%q: got %s, %t", text, shown, whole)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"", "example.com/mcp", "ws://example.com", "https:///mcp", "https://example.com:port", "file:///etc/hosts"} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
