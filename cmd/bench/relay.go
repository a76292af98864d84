package main

import (
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
)

// relayCmd is the least that a proxy can do: it copies bytes, or over HTTP is
// Go's own reverse proxy.
type relayCmd struct {
	Listen  string
	URL     *url.URL
	Command []string `arg:"" optional:""`
}

func (c *relayCmd) Run() error {
	if c.Listen != "" {
		proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: c.URL.Scheme, Host: c.URL.Host})
		proxy.Transport = &http.Transport{MaxIdleConnsPerHost: manyClients}
		return http.ListenAndServe(c.Listen, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// Otherwise a quick reply closes the request's body under the proxy, which then cuts the reply.
			_ = http.NewResponseController(w).EnableFullDuplex()
			proxy.ServeHTTP(w, r)
		}))
	}
	cmd := exec.Command(c.Command[0], c.Command[1:]...)
	in, out, err := startPiped(cmd)
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(in, os.Stdin) // either way the input has ended
		_ = in.Close()
	}()
	if _, err := io.Copy(os.Stdout, out); err != nil {
		return err
	}
	return cmd.Wait()
}

// startPiped starts a command on pipes that block, which are the fastest.
func startPiped(cmd *exec.Cmd) (stdin, stdout *os.File, err error) {
	childIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer childIn.Close()
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer childOut.Close()
	_, _ = stdin.Fd(), stdout.Fd() // taking the descriptor makes it block
	cmd.Stdin, cmd.Stdout = childIn, childOut
	return stdin, stdout, cmd.Start()
}
