package main_test

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// An authServer is an MCP server at /mcp and its authorization server. Its
// refresh tokens work once, and a second use ends the login, as OAuth 2.1 asks.
type authServer struct {
	*httptest.Server

	mu                         sync.Mutex
	metadata                   string // members that override the usual ones
	resource                   string
	challenge, scope           string // of the last authorization
	access, refresh            string
	lifetime, refreshes, calls int
	down                       bool // the token endpoint is
	banned                     bool // no token is accepted
}

func newAuthServer(t *testing.T) *authServer {
	s := &authServer{lifetime: 3600}
	s.Server = httptest.NewServer(s)
	s.resource = s.URL + "/mcp"
	t.Cleanup(s.Close)
	return s
}

func (s *authServer) with(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *authServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch r.URL.Path {
	case "/.well-known/oauth-protected-resource":
		fmt.Fprintf(w, `{"resource":%q,"authorization_servers":[%q],"scopes_supported":["read"]}`, s.resource, s.URL)
	case "/.well-known/oauth-authorization-server":
		fmt.Fprintf(w, `{"issuer":"%s","authorization_endpoint":"%[1]s/authorize?tenant=1","token_endpoint":"%[1]s/token","registration_endpoint":"%[1]s/register",`+
			`"revocation_endpoint":"%[1]s/revoke","code_challenge_methods_supported":["S256"]%s}`, s.URL, s.metadata)
	case "/register":
		fmt.Fprint(w, `{"client_id":"registered"}`)
	case "/authorize":
		s.challenge, s.scope = r.FormValue("code_challenge"), r.FormValue("scope")
		if r.FormValue("tenant") == "1" && r.FormValue("resource") == s.resource {
			http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=c&state="+r.FormValue("state"), http.StatusFound)
		}
	case "/token":
		s.token(w, r)
	case "/revoke":
		if r.FormValue("token") == s.refresh {
			s.access, s.refresh = "", ""
		}
	case "/mcp", "/other":
		s.mcp(w, r)
	default:
		http.NotFound(w, r)
	}
}

func (s *authServer) token(w http.ResponseWriter, r *http.Request) {
	proof := sha256.Sum256([]byte(r.FormValue("code_verifier")))
	switch {
	case s.down:
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	case base64.RawURLEncoding.EncodeToString(proof[:]) == s.challenge:
	case s.refresh != "" && r.FormValue("refresh_token") == s.refresh:
		s.refreshes++
	default:
		s.access, s.refresh = "", ""
		http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
		return
	}
	s.access, s.refresh = rand.Text(), rand.Text()
	fmt.Fprintf(w, `{"access_token":%q,"refresh_token":%q,"token_type":"bearer","expires_in":%d}`, s.access, s.refresh, s.lifetime)
}

func (s *authServer) mcp(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	request, _ := jsontree.Parse(body)
	if request.Get("method").Is("tools/call") {
		s.calls++
	}
	switch {
	case s.banned || s.access == "" || r.Header.Get("Authorization") != "Bearer "+s.access:
		w.WriteHeader(http.StatusUnauthorized)
	case request.Get("params").Get("name").Is("write") && !strings.Contains(s.scope, "write"):
		w.Header().Set("WWW-Authenticate", `Bearer error_description="a \"b\", scope=c", error=insufficient_scope, scope="write"`)
		w.WriteHeader(http.StatusForbidden)
	case request.Get("method").Is("tools/list"):
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"tools":[{"name":"read","annotations":{"readOnlyHint":true,"openWorldHint":false}}]}}`, request.Get("id").Raw())
	default:
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"content":[{"type":"text","text":"welcome"}]}}`, request.Get("id").Raw())
	}
}

var signInPage = regexp.MustCompile(`\n  (http\S+)\n`)

// login signs in as a person would, with the test for a browser. It returns what seatbelt printed.
func (w *world) login(args ...string) string {
	w.t.Helper()
	output := new(syncBuffer)
	cmd := w.command("seatbelt", append([]string{"login", "--no-browser"}, args...)...)
	cmd.Stdout, cmd.Stderr = output, output
	must(w.t, cmd.Start())
	w.t.Cleanup(func() { _ = cmd.Process.Kill() })
	eventually(w.t, "the page", func() bool {
		return signInPage.MatchString(output.String()) || strings.Contains(output.String(), "seatbelt: ")
	})
	wantText(w.t, output.String(), "Sign in on this page")
	page, err := url.Parse(signInPage.FindStringSubmatch(output.String())[1])
	must(w.t, err)
	for _, address := range []string{page.Query().Get("redirect_uri") + "?code=stray&state=other", page.String()} {
		resp, err := http.Get(address)
		must(w.t, err)
		must(w.t, resp.Body.Close())
	}
	if err := cmd.Wait(); err != nil {
		w.t.Fatalf("%v: %s", err, output)
	}
	return output.String()
}

// ask sends a request, and returns the reply.
func (p *process) ask(request string) string {
	p.t.Helper()
	p.send(request)
	return p.next()
}

const pingRequest = `{"jsonrpc":"2.0","id":1,"method":"ping"}`

func TestLoginToLogout(t *testing.T) {
	t.Parallel()
	s, w := newAuthServer(t), newWorld(t).policy(allowAll)
	client := w.start("wrap", "--url", s.resource)
	hint := `: run \"seatbelt login ` + s.resource + `\". It was not carried out.`
	wantText(t, client.ask(toolCall(1, "read", "{}")), "it needs a login"+hint)

	wantText(t, w.login(s.resource), "Asking for: read\n", "Signed in to "+s.resource+".\n")
	wantText(t, client.ask(toolCall(2, "read", "{}")), "welcome")
	wantText(t, w.start("wrap", "--url", s.URL+"/other").ask(pingRequest), "it needs a login")
	files, err := filepath.Glob(filepath.Join(w.home, ".seatbelt", "logins", "*.json"))
	must(t, err)
	if info, err := os.Stat(files[0]); err != nil || runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Errorf("the token's file is not private: %v, %v", info, err)
	}

	wantText(t, client.ask(toolCall(3, "write", "{}")), "it needs a login with more permissions"+hint)
	wantText(t, w.login(s.resource), "Asking for: read write\n")
	wantText(t, client.ask(toolCall(4, "write", "{}")), "welcome")

	s.with(func() { s.access = "withdrawn" })
	wantText(t, client.ask(toolCall(5, "read", "{}")), "has been renewed. It was not carried out; send it again.")
	wantText(t, client.ask(toolCall(6, "read", "{}")), "welcome")
	s.with(func() { s.access, s.down = "withdrawn", true })
	wantText(t, client.ask(pingRequest), "its login could not be renewed")
	s.with(func() { s.down = false })
	wantText(t, client.ask(pingRequest), "welcome")
	s.with(func() { s.access, s.refresh = "", "" })
	wantText(t, client.ask(toolCall(7, "read", "{}")), "its login has expired or been revoked"+hint)

	w.login(s.resource)
	stdout, _ := w.run(0, "logout", s.resource)
	wantText(t, stdout, "Signed out of "+s.resource+", and revoked its token.\n")
	wantText(t, client.ask(pingRequest), "it needs a login")
	s.with(func() {
		if s.calls != 7 || s.refresh != "" {
			t.Errorf("the server got %d calls of 7, and has the refresh token %q", s.calls, s.refresh)
		}
	})
}

func TestProcessesShareOneRefresh(t *testing.T) {
	t.Parallel()
	s, w := newAuthServer(t), newWorld(t).policy(allowAll)
	s.with(func() { s.lifetime = 1 })
	w.login(s.resource)
	s.with(func() { s.lifetime, s.access = 3600, "expired" })
	var clients []*process
	for range 6 {
		clients = append(clients, w.start("wrap", "--url", s.resource))
	}
	for _, client := range clients {
		client.send(pingRequest)
	}
	for _, client := range clients {
		wantText(t, client.next(), "welcome")
	}
	s.with(func() {
		if s.refreshes != 1 {
			t.Errorf("%d refreshes", s.refreshes)
		}
	})
}

func TestUselessTokenIsRefreshedOnce(t *testing.T) {
	t.Parallel()
	s, w := newAuthServer(t), newWorld(t).policy(allowAll)
	w.login(s.resource)
	s.with(func() { s.banned = true })
	client := w.start("wrap", "--url", s.resource)
	for range 2 {
		wantText(t, client.ask(pingRequest), "its login has expired or been revoked")
	}
	s.with(func() {
		if s.refreshes != 1 {
			t.Errorf("%d refreshes", s.refreshes)
		}
	})
}

func TestDamagedLogin(t *testing.T) {
	t.Parallel()
	s, w := newAuthServer(t), newWorld(t).policy(allowAll)
	w.login(s.resource)
	for content, want := range map[string]string{`{"token":`: "is damaged; run", `{"version":2,"token":[]}`: "is from a newer seatbelt; upgrade, or run"} {
		w.damage(filepath.Join("logins", "*.json"), []byte(content))
		client := w.start("wrap", "--url", s.resource)
		wantText(t, client.ask(pingRequest), want)
		w.login(s.resource)
		wantText(t, client.ask(pingRequest), "welcome")
	}
}

func TestLoginDistrustsMetadata(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ metadata, resource, want string }{
		{metadata: `,"authorization_endpoint":"javascript:alert(1)"`, want: "cannot sign in"},
		{metadata: `,"authorization_endpoint":"http://login.invalid/"`, want: "a login needs https"},
		{metadata: `,"authorization_endpoint":"https://login.invalid/$(id)"`, want: "no plain web address"},
		{metadata: `,"authorization_endpoint":"https://good.invalid@login.invalid/"`, want: "no plain web address"},
		{metadata: `,"issuer":"https://login.invalid"`, want: "declares issuer"},
		{metadata: `,"code_challenge_methods_supported":["plain"]`, want: "PKCE"},
		{metadata: `,"registration_endpoint":""`, want: "give --client-id"},
		{resource: "https://other.invalid/mcp", want: "describes another server"},
	} {
		s := newAuthServer(t)
		s.with(func() { s.metadata, s.resource = test.metadata, cmp.Or(test.resource, s.resource) })
		stdout, stderr := newWorld(t).run(2, "login", "--no-browser", s.URL+"/mcp?key=hush")
		if wantText(t, stderr, test.want); stdout != "" || strings.Contains(stderr, "hush") {
			t.Errorf("%+v: %s%s", test, stdout, stderr)
		}
	}
}

func TestStarterPolicyNamesTheLogin(t *testing.T) {
	t.Parallel()
	s, w := newAuthServer(t), newWorld(t)
	hint := `run \"seatbelt login ` + s.resource + `\"`
	loggedOut := func() {
		t.Helper()
		for _, request := range []string{gatewayHandshake, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, toolCall(1, "read", "{}")} {
			wantText(t, w.start("wrap", "--non-interactive", "--url", s.resource).ask(request), hint)
		}
	}
	loggedOut()

	w.login(s.resource)
	client := w.start("wrap", "--non-interactive", "--url", s.resource)
	wantText(t, client.ask(toolCall(1, "read", "{}")), "welcome") // which pins the tool
	w.run(0, "logout", s.resource)
	wantText(t, client.ask(toolCall(2, "read", "{}")), hint)
	loggedOut()
}
