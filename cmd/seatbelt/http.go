package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/seatbelt/seatbelt/proxy"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/redact/weburl"
	"github.com/seatbelt/seatbelt/schema"
)

// listenFlags make a proxy serve HTTP in place of stdio.
type listenFlags struct {
	Listen      string        `group:"Serving HTTP:" placeholder:"ADDR" help:"Serve Streamable HTTP at http://ADDR/mcp, not stdio. A port alone means 127.0.0.1."`
	TokenFile   string        `group:"Serving HTTP:" xor:"auth" placeholder:"FILE" help:"The file with the clients' bearer token; made if missing. Default: $$SEATBELT_TOKEN, else http-token in seatbelt's home."`
	NoAuth      bool          `group:"Serving HTTP:" xor:"auth" help:"Demand no token. Only on a loopback address."`
	AllowHost   []string      `group:"Serving HTTP:" placeholder:"NAME" help:"A host name, other than localhost, by which clients reach this machine."`
	MaxSessions int           `group:"Serving HTTP:" default:"256" help:"The most clients at once."`
	IdleTimeout time.Duration `group:"Serving HTTP:" default:"30m" help:"End a client's session after this long unused."`
}

// options returns nil without --listen.
func (f listenFlags) options(t *terminal) (*proxy.ListenOptions, error) {
	if f.Listen == "" {
		if f.NoAuth || f.TokenFile != "" || len(f.AllowHost) > 0 {
			return nil, errors.New("--no-auth, --token-file and --allow-host need --listen")
		}
		return nil, nil
	}
	host, port, err := net.SplitHostPort(f.Listen)
	if err != nil {
		port = f.Listen
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return nil, errors.New("--listen takes a port, or a host and a port, such as 127.0.0.1:8931")
	}
	if f.MaxSessions <= 0 || f.IdleTimeout <= 0 {
		return nil, errors.New("--max-sessions and --idle-timeout must be above 0")
	}
	host = cmp.Or(host, "127.0.0.1")
	o := &proxy.ListenOptions{Addr: net.JoinHostPort(host, port), Hosts: []string{host}, MaxSessions: f.MaxSessions, Idle: f.IdleTimeout, Stderr: t.stderr}
	for _, name := range f.AllowHost {
		if name == "" || strings.ContainsAny(name, "/*") {
			return nil, errors.New("--allow-host takes a plain host name, such as mcp.example.com")
		}
		o.Hosts = append(o.Hosts, (&url.URL{Host: name}).Hostname())
	}
	if f.NoAuth {
		return o, nil
	}
	var place string
	if o.Token, place, err = proxy.ListenToken(t.env, f.TokenFile); err != nil {
		return nil, err
	}
	fmt.Fprintf(t.stderr, "seatbelt: clients must send the bearer token in %s\n", t.short(place))
	return o, nil
}

// remoteFlags name a server by its URL.
type remoteFlags struct {
	URL       string   `group:"A remote server:" name:"url" xor:"url" placeholder:"URL" help:"The server's URL."`
	URLEnv    string   `group:"A remote server:" name:"url-env" xor:"url" placeholder:"VAR" help:"Take the URL from an environment variable, if it holds a secret."`
	Header    []string `group:"A remote server:" sep:"none" placeholder:"'NAME: VALUE'" help:"Send a header that is no secret: others can read a command line."`
	HeaderEnv []string `group:"A remote server:" sep:"none" placeholder:"NAME=VAR" help:"Send a header whose value is in an environment variable."`
}

// server returns the zero Server without a URL. No error quotes a flag's value,
// which may be a secret in the wrong place.
func (f remoteFlags) server(env schema.Env) (server schema.Server, err error) {
	if server.URL = f.URL; f.URLEnv != "" {
		if server.URL, err = variable(env, "--url-env", f.URLEnv); err != nil {
			return schema.Server{}, err
		}
	}
	if server.URL == "" {
		if len(f.Header)+len(f.HeaderEnv) > 0 {
			err = errors.New("--header and --header-env need --url or --url-env")
		}
		return server, err
	}
	if _, err := proxy.ShowURL(server.URL); err != nil {
		return schema.Server{}, err
	}
	server.Headers = map[string]string{}
	for _, flag := range f.Header {
		name, value, found := strings.Cut(flag, ":")
		if name = strings.TrimSpace(name); !found || !weburl.IsHeaderName(name) {
			return schema.Server{}, errors.New("--header takes 'NAME: VALUE'")
		}
		if err := addHeader(server.Headers, name, value); err != nil {
			return schema.Server{}, err
		}
	}
	for _, flag := range f.HeaderEnv {
		name, source, found := strings.Cut(flag, "=")
		if !found || !weburl.IsHeaderName(name) {
			return schema.Server{}, errors.New("--header-env takes NAME=VAR, such as Authorization=MY_TOKEN")
		}
		value, set := env.Lookup(source)
		// A client's config may leave an optional header empty, as with ${ORG:-}.
		if !set || strings.EqualFold(name, "Authorization") {
			value, err = variable(env, "--header-env", source)
		}
		if err == nil {
			err = addHeader(server.Headers, name, value)
		}
		if err != nil {
			return schema.Server{}, err
		}
	}
	return server, nil
}

func addHeader(headers map[string]string, name, value string) error {
	name, value = http.CanonicalHeaderKey(name), strings.TrimSpace(value)
	if _, twice := headers[name]; twice {
		return fmt.Errorf("the header %s is given twice", name)
	}
	if strings.ContainsFunc(value, unicode.IsControl) {
		return fmt.Errorf("the value of the header %s has a line break or another control character", name)
	}
	headers[name] = value
	return nil
}

// variable returns the value of the environment variable that a flag names.
func variable(env schema.Env, flag, name string) (string, error) {
	value := strings.TrimSpace(env.Get(name))
	switch {
	case value != "":
		return value, nil
	case strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == "" && name != "" && redact.New(schema.Redact{}).Text(name) == name:
		return "", fmt.Errorf("%s: the environment variable %s is not set, or is empty", flag, name)
	default:
		return "", fmt.Errorf("%s: no such environment variable is set; give its name, without $, and not its value", flag)
	}
}
