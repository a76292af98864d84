package policy_test

import (
	"strings"
	"testing"

	"github.com/seatbelt/seatbelt/schema"
)

// token is built here so that no scanner takes this file for a leak.
var token = "ghp_" + strings.Repeat("a1B2c3", 6)

func TestSelectors(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.condition(`a: {equals: x}`,
		yes(`{"a":"x"}`), yes(`{"\u0061":"\u0078"}`), yes(`{"a":["x",["x"]]}`), unclear(`{"a":["x","y"]}`), unclear(`{"a":["x",null]}`),
		no(`{}`), no(`{"a":null}`), no(`{"a":[]}`), no(`{"b":{"a":"x"}}`), no(`null`),
		unclear(`{"A":"x"}`), unclear(`{"a":"x","A":"y"}`), no(`{"a":"y","b":1,"B":2}`))
	w.condition(`keys: {equals: x}`, unclear(`{"\u212aey\u017f":"x"}`))
	w.condition(`options.force: {equals: true}`,
		yes(`{"options":{"force":true}}`), yes(`{"options":[{"force":true}]}`), no(`{"options":{}}`), no(`{"options":null}`), no(`{"force":true}`),
		yes(`{"options.force":true}`), unclear(`{"options.force":false,"options":{"force":true}}`),
		unclear(`{"Options":{"force":true}}`), unclear(`{"options":{"FORCE":true}}`), unclear(`{"options":"{\"force\":true}"}`))
	w.condition(`"files[*].path": {equals: x}`,
		yes(`{"files":[{"path":"x"},{"path":"x"}]}`), unclear(`{"files":[{"path":"x"},{}]}`), no(`{"files":[]}`), unclear(`{"files":{"path":"x"}}`))
	w.condition(`"argv[1]": {equals: push}`, yes(`{"argv":["git","push"]}`), no(`{"argv":["push"]}`), no(`{"argv":["push","x"]}`))
	w.condition(`"filter[name]": {equals: x}`, yes(`{"filter[name]":"x"}`), no(`{"filter":{"name":"x"}}`))
	w.condition(`"**": {matches: ^x}`, yes(`{"a":{"b":["x1"]},"n":5}`), unclear(`{"a":"x","b":"y"}`), no(`{"x":"y"}`), no(`{"n":5}`), no(`{}`))
	w.condition(`"a.**": {equals: x}`, yes(`{"a":{"b":"x"},"c":"y"}`), no(`{"c":"x"}`))
	w.condition(`a: {equals: 1}, b: {equals: 2}`, yes(`{"a":1,"b":2}`), no(`{"a":1,"b":3}`), no(`{"a":"1","b":3}`), unclear(`{"a":"1","b":2}`))
}

func TestOperators(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.condition(`a: {equals: 10}`, yes(`{"a":1e1}`), yes(`{"a":10.0}`), no(`{"a":11}`), unclear(`{"a":"10"}`))
	w.condition(`a: {equals: 9007199254740993}`, yes(`{"a":9007199254740993}`), no(`{"a":9007199254740992}`))
	w.condition(`a: {equals: ""}`, yes(`{"a":""}`), no(`{}`))
	w.condition(`a: {equals: {p: 1, q: [2]}}`, yes(`{"a":{"q":[2],"p":1}}`), no(`{"a":{"p":1}}`))
	w.condition(`a: {equals: [1, 2]}`, yes(`{"a":[1,2]}`), no(`{"a":[2,1]}`), no(`{"a":[]}`), unclear(`{"a":1}`))
	w.condition(`a: {equals: []}`, yes(`{"a":[]}`), no(`{"a":[1]}`), no(`{}`))
	w.condition(`a: {not: {equals: [1, 2]}}`, no(`{"a":[1,2]}`), yes(`{"a":[1]}`))
	w.condition(`a: {oneOf: [x, [p, q]]}`, yes(`{"a":"x"}`), yes(`{"a":["p","q"]}`), no(`{"a":["p"]}`))
	w.condition(`a: {oneOf: [x, z]}`, yes(`{"a":["x","z"]}`), unclear(`{"a":["x","w"]}`), no(`{"a":"X"}`))
	w.condition(`a: {equals: null}`, yes(`{"a":null}`), no(`{"a":"null"}`), no(`{}`))
	w.condition(`a: {equals: "${project}"}`, yes(`{"a":"@ROOT/home/project"}`), no(`{"a":"${project}"}`))
	w.condition(`a: {min: 1, max: 5}`, yes(`{"a":1}`), yes(`{"a":5}`), no(`{"a":5.01}`), no(`{"a":-1e999}`), unclear(`{"a":"3"}`), unclear(`{"a":[1,9]}`))
	w.condition(`a: {min: 100}`, yes(`{"a":1e999}`))
	w.condition(`a: {exists: true}`, yes(`{"a":false}`), yes(`{"a":""}`), yes(`{"a":{}}`), no(`{"a":null}`), no(`{"a":[]}`), no(`{}`))
	w.condition(`a: {exists: false}`, no(`{"a":0}`), yes(`{"a":null}`), yes(`{"a":[]}`), yes(`{}`), unclear(`{"A":1}`))
	w.condition(`a: {not: {equals: x}}`, yes(`{"a":"y"}`), no(`{"a":"x"}`), no(`{}`), no(`{"a":null}`), unclear(`{"a":["x","y"]}`), unclear(`{"a":1}`))
	w.condition(`a: {not: {min: 1, max: 5}}`, yes(`{"a":6}`), no(`{"a":3}`))
	w.condition(`a: {holds: [credentials]}`, yes(`{"a":{"b":"use `+token+`"}}`), no(`{"a":"bob@example.com"}`), no(`{"a":"x","b":"`+token+`"}`))
	w.condition(`"**": {holds: [api_key, credit_card]}`, unclear(`{"`+token+`":"x"}`), unclear(`{"n":4111111111111111}`), yes(`{"a":"`+token+`"}`), no(`{"n":4}`))
}

func TestMatchesReadsValuesAsMcpseatbeltDoes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.condition(`a: {matches: "^(?!/etc/)"}`, yes(`{"a":"/tmp/x"}`), no(`{"a":"/etc/x"}`), no(`{}`), unclear(`{"a":["/tmp/x","/etc/x"]}`))
	w.condition(`a: {matches: "^undefined$"}`, no(`{}`))
	w.condition(`a: {matches: "^(100|true)$"}`, yes(`{"a":100}`), yes(`{"a":1e2}`), yes(`{"a":100.0}`), yes(`{"a":true}`), no(`{"a":false}`))
	w.condition(`a: {matches: '^\{"z":"é","a":\[1,2\]\}$'}`, yes(`{"a":{ "z": "\u00e9", "a": [1, 2.0] }}`))
	w.condition(`a: {matches: 'rm\s+-rf'}`, yes(`{"a":"rm  -rf"}`), unclear(`{"a":"rm\u00a0-rf"}`))
}

func TestPatternTimeIsSharedByTheWholeCall(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p := w.policy(rules("allow", `{name: slow, match: t, action: deny, when: {a: {matches: '^(?=.)(a|aa|a?)+\1$'}}}`))
	// With a limit for each value, this would take longer than any test may.
	items := strings.Repeat(`"`+strings.Repeat("a", 80)+`!",`, 5000)
	d := decides(t, p, w.call("t", `{"a":[`+items+`"b"]}`, writes), "deny slow")
	wantReasons(t, d, "The rule counts because it may apply: a could not be matched within the time limit for patterns.")
	decides(t, p, w.call("t", `{"a":"b"}`, writes), "allow default:allow")
}

func TestHost(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	url := func(f func(string) trial, urls ...string) (trials []trial) {
		for _, u := range urls {
			trials = append(trials, f(pathArgs(u)))
		}
		return trials
	}
	const when = `path: {host: [example.com, "*.example.org", bücher.example, 192.0.2.1, "2001:db8::1"]}`
	w.condition(when, url(yes,
		"https://example.com", "HTTPS://EXAMPLE.COM./a?b#c", " https://example.com:8443/ ", "https://user:pw@example.com/", "ssh://git@example.com/x",
		"https://a.b.example.org/", "https://ex%61mple.com/", "https://ｅxample。com/", "https://exam\u00adple.com/", "https://example.com?@other.test",
		"https://xn--bcher-kva.example/", "https://BÜCHER.example/", "https://example.com/a b\nc", "https://example.com/https://other.test",
		"http://3221225985/", "http://0xc0.0.513/", "http://0300.0.2.1/", "http://[::ffff:192.0.2.1]/", "http://[2001:DB8:0::1]:80/",
		"https://"+strings.Repeat("u", 20000)+"@example.com/")...)
	w.condition(when, url(no,
		"https://example.org/", "https://www.example.com/", "https://example.com.other.test/", "https://notexample.com/", "https://.example.org/", "https://xn--\u00adexample-.com/",
		"https://example.com@other.test/", "https://other.test/example.com", "https://other.test#@example.com", "other.test/example.com", "file:///example.com")...)
	w.condition(when, url(unclear,
		`https://example.com\@other.test/`, `https://other.test\@example.com/`, `https://other.test\.example.org/`, "https://a@example.com@other.test/",
		"https://other.test;.example.org/", "https://other.test%2f.example.org/", "https://other.test%00.example.org/",
		"https:example.com", "https:/example.com", "https:///example.com", `https:\\example.com`, "ht\ttps://exam\nple.com/", "view-source:https://example.com/",
		"example.com", "example.com:80/a", "//example.com/a", "git@example.com:a/b.git", "http://0192.0.2.1/", "not a URL", "")...)
	w.condition(when, unclear(`{"path":5}`))
	w.condition(`"**": {host: [example.com, 0.0.0.0]}`,
		unclear(`{"a":"https://example.com","b":"text"}`), no(`{"a":"see example.com for more","b":"0","c":""}`), unclear(`{"a":"example.com/x"}`))
}

func TestLoggedValues(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p := w.policy(rules("allow",
		`{name: secret, match: "*", action: ask, when: {"**": {holds: [credentials]}}}`,
		`{name: boss, match: send, action: deny, when: {to: {matches: ^boss@}}}`))
	for _, c := range []struct {
		tool, args string
		mode       schema.PayloadMode
		want       string
		uncertain  bool
	}{
		{"post", `{"text":"key ` + token + `"}`, schema.Redacted, "ask secret", false},
		{"post", `{"text":"to bob@example.com"}`, schema.Redacted, "allow default:allow", false},
		{"send", `{"to":"bob@example.com"}`, schema.Redacted, "deny boss", true},
		{"send", `{"to":"bob"}`, schema.Redacted, "allow default:allow", false},
		{"post", `{"text":"` + strings.Repeat(`a line\n`, 2000) + `"}`, schema.Redacted, "ask secret", true},
		{"post", `{"text":"hello"}`, schema.MetadataOnly, "ask secret", true},
	} {
		logged := w.call(c.tool, string(w.call(c.tool, c.args, writes).Secrets.AppendLogged(nil, c.mode)), writes)
		logged.Logged = true
		if d := decides(t, p, logged, c.want); d.Uncertain != c.uncertain {
			t.Errorf("%.80s: uncertain is %v", logged.Args.Raw(), d.Uncertain)
		}
	}
}
