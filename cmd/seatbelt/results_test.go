package main_test

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"testing"
)

const (
	redacting   = allowAll + "redactResults: [credentials]\n"
	githubToken = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
)

var taggedPlaceholder = regexp.MustCompile(`\[REDACTED:api_key:\w+\]`)

func TestEveryRouteToTheModelIsRedacted(t *testing.T) {
	t.Parallel()
	client, server := newWorld(t).policy(redacting).wrap()
	// KEY must become a placeholder, and OPAQUE must stay as it is.
	for i, c := range []struct{ method, reply string }{
		{"tools/call", `"result":{"content":[{"type":"text","text":"a KEY"}],"structuredContent":{"n":1.50,"a":["KEY"]}}`},
		{"tools/call", `"result":{"content":[{"type":"resource","resource":{"uri":"a:b","text":"KEY"}}],"_meta":{"x":"KEY"}}`},
		{"tools/call", `"error":{"code":1,"message":"bad KEY","data":{"used":"KEY"}}`},
		{"tools/call", `"error":{"code":-32042,"message":"KEY","data":{"elicitations":[{"url":"https://a.example/?t=OPAQUE"}]}}`},
		{"tools/call", `"result":{"resultType":"input_required","requestState":"OPAQUE","inputRequests":{` +
			`"a":{"method":"sampling/createMessage","params":{"systemPrompt":"KEY"}},"b":{"method":"elicitation/create","params":{"url":"https://a.example/?t=OPAQUE"}}}}`},
		{"tools/call", `"result":{"task":{"taskId":"OPAQUE","statusMessage":"KEY"}}`},
		{"resources/read", `"result":{"contents":[{"uri":"a:b","text":"KEY"}]}`},
		{"prompts/get", `"result":{"messages":[{"role":"user","content":{"type":"text","text":"KEY"}}]}`},
		{"tasks/result", `"result":{"content":[{"type":"text","text":"KEY"}]}`},
		{"tasks/get", `"result":{"taskId":"OPAQUE","result":{"structuredContent":{"a":"KEY"}}}`},
		{"resources/list", `"result":{"resources":[{"description":"KEY"}],"nextCursor":"OPAQUE"}`},
		{"initialize", `"result":{"instructions":"use KEY"}`},
		{"skills/get", `"result":{"body":"KEY"}`},
		{"", `"method":"notifications/progress","params":{"progressToken":"OPAQUE","message":"KEY"}`},
		{"", `"method":"notifications/message","params":{"level":"info","data":{"a":"KEY"}}`},
		{"", `"method":"notifications/tasks","params":{"taskId":"t","result":{"content":[{"text":"KEY"}]}}`},
		{"", `"id":1,"method":"sampling/createMessage","params":{"messages":[{"content":{"text":"KEY"}}]}`},
		{"", `"id":"cancelled long ago","result":{"content":[{"text":"KEY"}]}`},
	} {
		line := `{"jsonrpc":"2.0",` + c.reply + `}`
		if c.method != "" {
			client.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":{"name":"n","uri":"a:b"}}`, i, c.method))
			server.next()
			line = fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,%s}`, i, c.reply)
		}
		line = strings.ReplaceAll(line, "OPAQUE", githubToken)
		server.send(strings.ReplaceAll(line, "KEY", githubToken))
		if got := taggedPlaceholder.ReplaceAllString(client.next(), "KEY"); got != line {
			t.Errorf("got  %s\nwant %s", got, line)
		}
	}
}

func TestPlaceholderCannotBeWrittenBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(redacting + "tools: {raw: {redactResults: []}}")
	client, server := w.wrap()
	read := func(tool string) string {
		client.send(toolCall(1, tool, "{}"))
		server.next()
		server.send(textResult(1, "TOKEN="+githubToken))
		return client.next()
	}
	wantText(t, read("raw"), githubToken)
	placeholder := taggedPlaceholder.FindString(read("read"))

	// Another of the user's proxies, which redacts nothing and only observes.
	client, server = w.wrap("-p", w.write("other.yaml", allowAll+"mode: observe"))
	for _, content := range []string{"A=1\\nTOKEN=" + placeholder, base64.StdEncoding.EncodeToString([]byte("A=1\nTOKEN=" + placeholder + "\n"))} {
		wantText(t, blocked(client, server, 2, "write", `{"content":"`+content+`"}`), "overwrite the real value", "redactResults")
	}
	passes(client, server, 3, "write", `{"content":"The docs show [REDACTED:api_key:0123456789abcdef0123] and [REDACTED:email]."}`)
}

func TestArgumentsReachTheServerButNotTheLog(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(redacting + "redact: {patterns: [{type: ticket, pattern: 'TKT-[0-9]{6}'}], allow: [ops@example.com]}")
	puppet := newPuppet(t)
	client := w.start(append(append([]string{"wrap", "--"}, puppet.command...), "--token", githubToken)...)
	passes(client, puppet.accept(), 1, "post "+githubToken, `{"a":"`+githubToken+`","b":"TKT-123456","c":"ops@example.com"}`)
	log := w.read(".seatbelt/audit.jsonl")
	wantText(t, log, `{"a":"[REDACTED:api_key]","b":"[REDACTED:ticket]","c":"ops@example.com"}`)
	if strings.Contains(log, githubToken) {
		t.Errorf("the log holds the token:\n%s", log)
	}
}

func TestWarningsReachTheModel(t *testing.T) {
	t.Parallel()
	client, server := newWorld(t).policy(allowAll + "rules:\n- {name: care, match: '*', kind: [tool, resource, prompt], action: warn, reason: Careful.}").wrap()
	const warning = `[seatbelt warning] Rule \"care\": Careful.`
	for i, c := range []struct{ method, reply, want string }{
		{"tools/call", `"result":{"content":[1],"structuredContent":{"a":1}}`, `"result":{"content":[BLOCK,1],"structuredContent":{"seatbeltWarning":"TEXT","a":1}}`},
		{"tools/call", `"result":{"structuredContent":[1]}`, `"result":{"content":[BLOCK],"structuredContent":{"seatbeltWarning":"TEXT","value":[1]}}`},
		{"tools/call", `"error":{"code":1,"message":"no"}`, `"error":{"code":1,"message":"TEXT\nno"}`},
		{"tools/call", `"result":{"resultType":"input_required","requestState":"s"}`, `"result":{"resultType":"input_required","requestState":"s"}`},
		{"tools/call", `"result":{"task":{"taskId":"t"}}`, `"result":{"task":{"taskId":"t"}}`},
		{"tools/call", `"result":{"content":[],"taskId":"T-7"}`, `"result":{"content":[BLOCK],"taskId":"T-7"}`},
		{"tasks/result", `"result":{"content":[]}`, `"result":{"content":[BLOCK]}`},
		{"tasks/get", `"result":{"taskId":"t","result":{"content":[]}}`, `"result":{"taskId":"t","result":{"content":[BLOCK]}}`},
		{"prompts/get", `"result":{"messages":[1]}`, `"result":{"messages":[{"role":"user","content":BLOCK},1]}`},
		{"resources/read", `"result":{"contents":[1]}`, `"result":{"contents":[1,{"uri":"seatbelt:warning","mimeType":"text/plain","text":"TEXT"}]}`},
	} {
		client.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":{"name":"n","uri":"a:b","taskId":"t"}}`, i, c.method))
		server.next()
		server.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,%s}`, i, c.reply))
		want := strings.NewReplacer("BLOCK", `{"type":"text","text":"`+warning+`"}`, "TEXT", warning).Replace(c.want)
		client.expect(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,%s}`, i, want))
	}
}

func TestOutputSchemaStaysUnlessResultsMayNotFitIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(redacting + "rules:\n- {match: warned, when: {force: {equals: true}}, action: warn}")
	client, server := w.wrap()
	for _, c := range []struct {
		tool, properties string
		stays            bool
	}{
		{"plain", `{"content":{"type":"string"},"n":{"type":"integer","format":"int32"},"format":{"enum":["a"]}}`, true},
		{"warned", `{"content":{"type":"string"}}`, false},
		{"link", `{"url":{"type":"string","format":"uri"}}`, false},
		{"nested", `{"a":{"items":{"properties":{"b":{"pattern":"^x"}}}}}`, false},
		{"short", `{"a":{"type":"string","maxLength":40}}`, false},
	} {
		listing := toolList(`{"name":"` + c.tool + `","outputSchema":{"type":"object","additionalProperties":false,"properties":` + c.properties + `}}`)
		want := map[bool]string{true: listing, false: toolList(`{"name":"` + c.tool + `"}`)}[c.stays]
		if got := listTools(client, server, listing); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}

	// A client that still holds a closed schema would throw on one more key.
	listTools(client, server, toolList(`{"name":"plain","outputSchema":{"type":"object","additionalProperties":false}}`))
	w.policy("version: 1\ndefault: warn")
	eventually(t, "the reload", func() bool { return strings.Contains(client.stderr.String(), "reloaded") })
	client.send(toolCall(1, "plain", "{}"))
	server.answer("tools/call", `{"content":[],"structuredContent":{}}`)
	wantText(t, client.next(), "[seatbelt warning]", `"structuredContent":{}`)
}
