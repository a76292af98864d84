package redact

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// spelledOut writes every byte of text as a \u escape.
func spelledOut(text string) string {
	var b strings.Builder
	for _, r := range text {
		fmt.Fprintf(&b, `\u%04X`, r)
	}
	return b.String()
}

func TestPayloadHidesSecretsInEveryPosition(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{
		{`{ "to" : ["ann@example.org", 1.50, null] }`, `{"to":["[REDACTED:email]",1.50,null]}`},
		{`{"a@example.org":1,"b@example.org":2,"[REDACTED:email]#2":3}`, `{"[REDACTED:email]":1,"[REDACTED:email]#2":2,"[REDACTED:email]#2#3":3}`},
		{`{"card":4111111111111111,"at":1700000000004,"share":0.4111111111111111}`, `{"card":"[REDACTED:credit_card]","at":1700000000004,"share":0.4111111111111111}`},
		{`["` + spelledOut(githubKey) + `"]`, `["[REDACTED:api_key]"]`},
		{`[` + quoted(`{"k":"`+spelledOut(githubKey)+`"}`) + `]`, `["{\"k\":\"[REDACTED:api_key]\"}"]`},
		{`[` + quoted(`{\u0022password\u0022:\u0022a\u002Bb1\u0022}`) + `]`, `[` + quoted(`{\u0022password\u0022:\u0022[REDACTED:password]\u0022}`) + `]`},
		{`{"` + spelledOut("password") + `":"swordfish","pwd":123456}`, `{"password":"[REDACTED:password]","pwd":"[REDACTED:password]"}`},
		{`{"apiKey":"my-own-key","password":"test-password"}`, `{"apiKey":"[REDACTED:api_key]","password":"[REDACTED:password]"}`},
		{`{"headers":{"Authorization":["Basic YTpiYw=="]}}`, `{"headers":{"Authorization":["Basic [REDACTED:bearer_token]"]}}`},
		{`[{"value":"swordfish","name":"DB_PASSWORD"},{"password":{"value":"swordfish"}}]`, `[{"value":"[REDACTED:password]","name":"DB_PASSWORD"},{"password":{"value":"[REDACTED:password]"}}]`},
		{`{"blob":"` + encoded("A=1\nDB_PASSWORD=hunter2\n") + `"}`, `{"blob":"` + encoded("A=1\nDB_PASSWORD=[REDACTED:password]\n") + `"}`},
		{`{"authorization":"Bearer my-token"}`, `{"authorization":"Bearer [REDACTED:bearer_token]"}`},
		{`null`, `{}`},
	} {
		if got := string(plain.Find(parse(t, c[0]), All).AppendPayload(nil, schema.Redacted)); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestASchemaIsNoSecret(t *testing.T) {
	t.Parallel()
	const tool = `{"description":"Logs in. The password: at least 8 characters. Send Authorization: Bearer <token>.","inputSchema":{"properties":{
		"password":{"type":"string","format":"password","description":"Your password","minLength":1024},"token":true,"api_key":{"$ref":"#/$defs/api_key"}},
		"required":["password"],"dependentRequired":{"password":["username"]}},"example":{"password":"string","apiKey":"<key>","secret":false}}`
	for _, document := range []string{tool, quoted(tool)} {
		if f := plain.Find(parse(t, document), All); f.Counts() != nil {
			t.Errorf("redacted to %s", f.AppendPayload(nil, schema.Redacted))
		}
	}
}

func TestPayloadModes(t *testing.T) {
	t.Parallel()
	hashed := func(text string) string { return fmt.Sprintf(`"sha256:%.8x"`, sha256.Sum256([]byte(text))) }
	const arguments = `{"a": [1, 1.0, true, "\u003c\u00e9>", {}], "b": [null, -0, 1e21, 1E-7, 1e999], "ann@example.org": 4111111111111111}`
	f := plain.Find(parse(t, arguments), All)
	want := `{"a":["sha256:6b86b273ff34fce1","sha256:6b86b273ff34fce1","sha256:b5bea41b6c623f7c","sha256:a8a357e2c4f3dcbf",{}],"b":[` +
		strings.Join([]string{hashed("null"), hashed("0"), hashed("1e+21"), hashed("1e-7"), hashed("null")}, ",") +
		`],"[REDACTED:email]":` + hashed(`"[REDACTED:credit_card]"`) + `}`
	if got := string(f.AppendPayload(nil, schema.MetadataOnly)); got != want {
		t.Errorf("metadata_only:\n got %s\nwant %s", got, want)
	}
	if got := string(f.AppendLogged(nil, schema.MetadataOnly)); got != want {
		t.Errorf("logged under metadata_only: %s", got)
	}
	if got := string(f.AppendPayload(nil, schema.Full)); got != arguments {
		t.Errorf("full: %s", got)
	}
	if got := plain.Find(parse(t, arguments), 0).AppendLogged(nil, schema.Full); bytes.Contains(got, []byte("4111")) {
		t.Errorf("logged under full: %s", got)
	}
	if got := string((Findings{}).AppendPayload(nil, schema.Full)); got != "{}" {
		t.Errorf("missing arguments: %s", got)
	}
}

func TestCountsAndPlaces(t *testing.T) {
	t.Parallel()
	v := parse(t, `{"to":["a@example.org b@example.org"],"none":1,"auth":"Bearer `+githubKey+`","blob":"`+encoded("write to c@example.org")+`"}`)
	f := plain.Find(v, All)
	if want := map[string]int{"email": 3, "api_key": 1}; !maps.Equal(f.Counts(), want) {
		t.Errorf("counts are %v, want %v", f.Counts(), want)
	}
	for key, want := range map[string]Set{"to": email.set(), "none": 0, "absent": 0, "auth": apiKey.set() | bearerToken.set(), "blob": email.set()} {
		if got := f.In(v.Get(key)); got != want {
			t.Errorf("%s holds %b, want %b", key, got, want)
		}
	}
}

func TestLongStringsAreLoggedByStartLengthAndDigest(t *testing.T) {
	t.Parallel()
	logged := func(document string) jsontree.Value {
		return parse(t, string(plain.Find(parse(t, document), All).AppendLogged(nil, schema.Redacted)))
	}
	long := "x" + strings.Repeat("é", 3000) + " DB_PASSWORD="
	got, redacted := logged(quoted(long+"hunter2")), long+"[REDACTED:password]"
	if want := fmt.Sprintf("%s[CUT:%d bytes:sha256:%x]", long[:3967], len(redacted), sha256.Sum256([]byte(redacted))); got.Text() != want {
		t.Errorf("got %s", got.Raw())
	}
	if !Lossy(got) || !Partial(got) || logged(string(got.Raw())).Text() != got.Text() {
		t.Error("a cut string must be known as one, and stay as it is when logged again")
	}
	if whole := logged(quoted(strings.Repeat("x", 4096))); Lossy(whole) {
		t.Error("4 KiB were cut")
	}
	v := logged(`{"a":"to ann@example.org","b":"` + encoded("the key is "+githubKey) + `"}`)
	if !Lossy(v.Get("b")) || Partial(v.Get("b")) || plain.StandsFor(v) != email.set()|apiKey.set() {
		t.Errorf("%s stands for %b", v.Raw(), plain.StandsFor(v))
	}
}

var anyTag = regexp.MustCompile(`:[0-9a-f]{20}\]`)

func edited(t testing.TB, tags *Tags, document string) string {
	v := parse(t, document)
	return string(v.AppendEdited(nil, plain.Find(v, All).Edits(tags)...))
}

func TestEditsKeepEveryOtherByte(t *testing.T) {
	t.Parallel()
	const frame = "{ \"a\" : \"\\u00e9\\ud83d\\ude00\\ud800 \\/\\n%s\\t\\u0041\",\n\"n\":[1.0, %s], \"%s\": 1 }"
	got := edited(t, NewTags(t.TempDir()), fmt.Sprintf(frame, spelledOut(githubKey), "4111111111111111", otherKey))
	if want := fmt.Sprintf(frame, "[REDACTED:api_key:T]", `"[REDACTED:credit_card:T]"`, "[REDACTED:api_key:T]"); anyTag.ReplaceAllString(got, ":T]") != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestARepeatedTextIsEditedTwice(t *testing.T) {
	t.Parallel()
	text := quoted(strings.Repeat("line\n", 500) + githubKey)
	if got := edited(t, NewTags(t.TempDir()), "["+text+","+text+"]"); len(anyTag.FindAllString(got, -1)) != 2 {
		t.Errorf("got %s", got)
	}
}

func TestAnEditedBlobKeepsItsEncoding(t *testing.T) {
	t.Parallel()
	wrapped := func(width int, lineBreak string) func([]byte) string {
		return func(text []byte) string {
			return string((&blob{encoding: base64.StdEncoding, width: width, lineBreak: lineBreak}).appendEncoded(nil, text))
		}
	}
	for name, encode := range map[string]func([]byte) string{
		"standard": base64.StdEncoding.EncodeToString,
		"URL":      base64.RawURLEncoding.EncodeToString,
		"MIME":     wrapped(76, "\r\n"),
		"indented": wrapped(64, "\n    "),
		"escaped":  wrapped(60, `\n`),
		"twice":    func(text []byte) string { return encoded(encoded(string(text))) },
	} {
		file := "\ufeff# réglages ???>>>\n" + strings.Repeat("NAME=value\n", 12) + "KEY=%s\n"
		got := plain.Text("data:;base64," + encode(fmt.Appendf(nil, file, githubKey)) + "\nthe end")
		if want := "data:;base64," + encode(fmt.Appendf(nil, file, "[REDACTED:api_key]")) + "\nthe end"; got != want {
			t.Errorf("%s:\n got %q\nwant %q", name, got, want)
		}
	}
}

func TestFindingNothingAllocatesNothing(t *testing.T) {
	v := parse(t, `{"path":"/home/ann/a_rather_long_name_for_a_file.go","max_tokens":4096,"password":"${PASSWORD}"}`)
	if allocations := testing.AllocsPerRun(100, func() { plain.Find(v, All) }); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

// checkOutputs checks what must be true of any text.
func checkOutputs(t *testing.T, tags *Tags, text string) {
	plain.Text(text)
	raw := `"` + text + `"`
	if v, err := jsontree.Parse([]byte(raw)); err == nil && !bytes.Equal(unescape(nil, written(v)), v.Bytes()) {
		t.Errorf("%s was unescaped wrongly", raw)
	}
	if v, err := new(jsontree.Doc).Parse([]byte(`{`+raw+`:`+raw+`,`+raw+`:1}`), jsontree.Lenient); err == nil {
		parse(t, string(plain.Find(v, All).AppendLogged(nil, schema.Redacted)))
	}
	v := parse(t, quoted(text))
	if got := unescape(nil, written(v)); !bytes.Equal(got, v.Bytes()) {
		t.Fatalf("%s was unescaped to %q", v.Raw(), got)
	}
	f := plain.Find(v, All)
	result := parse(t, string(v.AppendEdited(nil, f.Edits(tags)...)))
	if f.Counts() == nil || f.leaves[0].matches[0].blob != nil {
		return
	}
	if carried, err := tags.Carried(result); !carried || err != nil {
		t.Errorf("%q became %s, which is not known again (%v)", text, result.Raw(), err)
	}
}

func samples() (texts []string) {
	for _, templates := range secrets {
		texts = append(texts, templates...)
	}
	texts = append(append(append(texts, providerKeys...), lookAlikes...), hostile...)
	for i, text := range texts {
		texts[i] = strings.NewReplacer("«", "", "»", "").Replace(draw(text, 0))
	}
	return append(texts, armored("PRIVATE KEY", ellipticDER()), encoded("the key is "+githubKey), spelledOut("the key is "+githubKey), `\ud83d\ude00`)
}

func TestSplicedSamplesGiveValidOutput(t *testing.T) {
	t.Parallel()
	texts, tags, rng := samples(), NewTags(t.TempDir()), rand.New(rand.NewPCG(1, 2))
	slices.Sort(texts)
	for range 5000 {
		var spliced []byte
		for range 1 + rng.IntN(5) {
			text := texts[rng.IntN(len(texts))]
			spliced = append(spliced, text[:len(text)-rng.IntN(len(text))*rng.IntN(2)]+[]string{"", " ", "\n", `\`}[rng.IntN(4)]...)
		}
		checkOutputs(t, tags, string(spliced[rng.IntN(len(spliced))*rng.IntN(2):]))
	}
}

func FuzzFind(f *testing.F) {
	for _, text := range samples() {
		f.Add(text)
	}
	tags := NewTags(f.TempDir())
	f.Fuzz(func(t *testing.T, text string) { checkOutputs(t, tags, text) })
}

func TestALongEscapedStringIsLoggedByItsDecodedText(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("a \"line\"\n", 1000)
	cut := quoted(fmt.Sprintf("%s[CUT:%d bytes:sha256:%x]", text[:3968], len(text), sha256.Sum256([]byte(text))))
	twice := "[" + quoted(text) + "," + quoted(text) + "]"
	found := plain.Find(parse(t, twice), All)
	if got := string(found.AppendLogged(nil, schema.Redacted)); got != "["+cut+","+cut+"]" {
		t.Errorf("logged %s", got)
	}
	if got := string(found.AppendPayload(nil, schema.Redacted)); got != twice {
		t.Errorf("the evaluator gets %s", got)
	}
}
