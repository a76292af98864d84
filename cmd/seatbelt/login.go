package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/proxy"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/load"
)

// accountFlags name the server of a login.
type accountFlags struct {
	Address string `arg:"" optional:"" name:"url" help:"The server's URL, as the proxy is given it."`
	Server  string `placeholder:"NAME" help:"Take the URL from this entry of the policy's servers."`
	policyFlags
	remoteFlags
}

// account returns the server, and its URL as it may be shown.
func (f accountFlags) account(env schema.Env) (server schema.Server, shown string, err error) {
	if named := slices.DeleteFunc([]string{f.Address, f.Server, f.URL, f.URLEnv}, func(s string) bool { return s == "" }); len(named) != 1 {
		return server, "", errors.New("name one server: by its URL, --url-env VAR or --server NAME")
	}
	f.URL = cmp.Or(f.URL, f.Address)
	if server, err = f.server(env); err == nil && f.Server != "" {
		var policies schema.Policies
		if policies, err = load.Policies(env, f.named()); err == nil {
			server, err = serverNamed(policies.Base, f.Server)
		}
	}
	if err != nil {
		return server, "", err
	}
	if server.URL == "" {
		return server, "", fmt.Errorf("%s: the server %q is a command, and only a remote server has a login", server.Pos, f.Server)
	}
	shown, err = proxy.ShowURL(server.URL)
	return server, shown, err
}

type loginCmd struct {
	accountFlags
	Scope           []string `sep:" " help:"Ask for this scope, in place of those that the server names."`
	ClientID        string   `name:"client-id" placeholder:"ID" help:"Use a client that is already registered, or the URL of a client metadata document."`
	ClientSecretEnv string   `placeholder:"VAR" help:"The environment variable that holds that client's secret."`
	Port            uint16   `placeholder:"PORT" help:"Take the redirect at http://127.0.0.1:PORT/callback. Default: any free port."`
	NoBrowser       bool     `help:"Only print the page's address."`
}

func (*loginCmd) Help() string {
	return "The page opens in $BROWSER, else the system's browser. The token is kept in seatbelt's home and sent to this URL alone. " +
		"Proxies that are already running use it at once."
}

func (c *loginCmd) Run(ctx context.Context, t *terminal) error {
	server, shown, err := c.account(t.env)
	if err != nil {
		return err
	}
	o := proxy.LoginOptions{ClientID: c.ClientID, Port: int(c.Port), Scopes: c.Scope, Visit: func(page string, scopes []string) {
		if len(scopes) > 0 {
			fmt.Fprintf(t.stdout, "Asking for: %s\n", redact.Visible(strings.Join(scopes, " ")))
		}
		fmt.Fprintf(t.stdout, "Sign in on this page:\n\n  %s\n\n", page)
		if !c.NoBrowser && browse(t.env, page) != nil {
			fmt.Fprintln(t.stdout, "No browser could be started; open the page yourself.")
		}
	}}
	if c.ClientSecretEnv != "" {
		if c.ClientID == "" {
			return errors.New("--client-secret-env needs --client-id")
		}
		if o.ClientSecret, err = variable(t.env, "--client-secret-env", c.ClientSecretEnv); err != nil {
			return err
		}
	}
	if err := proxy.Login(ctx, server, t.env, o); err != nil {
		return fmt.Errorf("cannot sign in to %s: %w", shown, err)
	}
	fmt.Fprintf(t.stdout, "Signed in to %s.\n", shown)
	return nil
}

// browse opens a page. No shell sees its address.
func browse(env schema.Env, page string) error {
	cmd := exec.Command("xdg-open", page)
	switch {
	case env.Get("BROWSER") != "":
		cmd = exec.Command(env.Get("BROWSER"), page)
	case runtime.GOOS == "darwin":
		cmd = exec.Command("open", page)
	case runtime.GOOS == "windows":
		cmd = exec.Command("rundll32", "url.dll,FileProtocolHandler", page)
	}
	return cmd.Start() // it may be the browser itself, which outlives the login
}

type logoutCmd struct{ accountFlags }

func (c *logoutCmd) Run(ctx context.Context, t *terminal) error {
	server, shown, err := c.account(t.env)
	if err != nil {
		return err
	}
	switch revoked, err := proxy.Logout(ctx, server, t.env); {
	case errors.Is(err, proxy.ErrNotSignedIn):
		fmt.Fprintf(t.stdout, "You were not signed in to %s.\n", shown)
	case err != nil:
		return err
	case revoked:
		fmt.Fprintf(t.stdout, "Signed out of %s, and revoked its token.\n", shown)
	default:
		fmt.Fprintf(t.stdout, "Signed out of %s. Its token is gone from this machine, but could not be revoked; do that in your account there.\n", shown)
	}
	return nil
}
