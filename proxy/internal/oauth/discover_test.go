package oauth

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestTrusts(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		server, named string
		want          bool
	}{
		{"https://mcp.example", "https://login.example", true},
		{"https://mcp.example", "http://login.example", false},
		{"https://mcp.example", "http://127.0.0.1:8080", false},
		{"https://mcp.example", "https://LOCALHOST", false},
		{"http://localhost:1", "http://[::1]:2", true},
		{"http://localhost:1", "file://localhost/etc/hosts", false},
	} {
		server, _ := url.Parse(test.server)
		named, _ := url.Parse(test.named)
		if err := (account{server: server}).trusts(named); (err == nil) != test.want {
			t.Errorf("%+v: %v", test, err)
		}
	}
}

func TestErrorsLeaveOutSecretParts(t *testing.T) {
	t.Parallel()
	server, _ := url.Parse("https://mcp.example/s/hush/mcp/?key=hush")
	err := account{server: server}.discreet(errors.New(`Get "https://mcp.example/.well-known/x/s/hush/mcp": no; ` + server.String()))
	if strings.Contains(err.Error(), "hush") {
		t.Error(err)
	}
}

// Whatever a quoted value holds, it is read whole and is no parameter itself.
func FuzzReadChallenge(f *testing.F) {
	f.Add(`a "b", scope=c\`)
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	f.Fuzz(func(t *testing.T, value string) {
		got := readChallenge(http.Header{"Www-Authenticate": {"Basic", `Bearer Scope = s, error_description="` + quote.Replace(value) + `"`}})
		if len(got) != 2 || got["scope"] != "s" || got["error_description"] != value {
			t.Fatalf("got %q", got)
		}
	})
}
