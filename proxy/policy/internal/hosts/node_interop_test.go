//go:build interop

package hosts_test

import (
	"bytes"
	"math/rand/v2"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/seatbelt/seatbelt/proxy/policy/internal/hosts"
)

// The URLs are only parsed; nothing connects to them.
func TestInteropEveryHostThatNodeOrGoFindsIsAReading(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 1))
	starts := []string{"http://", "http://", "HTTPS:", "ws:/", "ssh://", " http:\\\\", "h\ttp://", "\x01http://", "git+x:/\n/"}
	parts := []string{
		"a", "B", ".test", "a", ".", "。", "ｂ", "ß", "é", "e\u0301", "\u00ad", "xn--", "%61", "%2e", "%2F", "%c3%a9", "%", "0", "0x7", "017", "9", "１", "-", "_",
		"@", ":", ":80", "/", "\\", "?", "#", ";", " ", "\t", "\n", "'", "[::1]", "[::ffff:1.2.3.4]", "[", "]",
	}
	urls := make([]string, 50_000)
	for i := range urls {
		urls[i] = starts[r.IntN(len(starts))]
		for range 1 + r.IntN(6) {
			urls[i] += parts[r.IntN(len(parts))]
		}
	}
	input, err := json.Marshal(urls)
	if err != nil {
		t.Fatal(err)
	}
	node := exec.Command("node", "-e", `process.stdout.write(JSON.stringify(JSON.parse(fs.readFileSync(0, "utf8")).map(u => {
		const url = URL.parse(u);
		return url?.protocol.match(/^(http|ws)/) || !url?.hostname.includes("%") ? url?.hostname ?? "" : "";
	})))`)
	node.Stdin = bytes.NewReader(input)
	output, err := node.Output()
	var byNode []string
	if err == nil {
		err = json.Unmarshal(output, &byNode)
	}
	if err != nil {
		t.Fatalf("node: %v: %.200s", err, output)
	}
	compared, missed := 0, 0
	for i, text := range urls {
		found := []string{byNode[i]}
		if parsed, err := url.Parse(text); err == nil && !strings.Contains(parsed.Hostname(), ":") { // no resolver takes a name with a colon
			found = append(found, parsed.Hostname())
		}
		read := hosts.Read([]byte(text)).Hosts
		for _, host := range found {
			if host = hosts.Normal(host); host == "" {
				continue
			}
			if compared++; !slices.Contains(read, host) {
				if missed++; missed <= 20 {
					t.Errorf("%q: %q is not among %q", text, host, read)
				}
			}
		}
	}
	if compared < len(urls)/4 {
		t.Errorf("only %d hosts were compared", compared)
	}
}
