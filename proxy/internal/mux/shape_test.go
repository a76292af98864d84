package mux

import (
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
)

func TestMisfit(t *testing.T) {
	t.Parallel()
	const tool = `"name":"t",` + anyInput
	for _, c := range []struct {
		kind                    kind
		members, legacy, modern string // modern is as legacy if it is "="
	}{
		{tools, tool + `,"x":null,"icons":[{"src":"s","theme":"dark"}],"annotations":{"readOnlyHint":false}`, "", "="},
		{tools, `"name":"t"`, ".inputSchema is missing", "="},
		{tools, `"name":"t","inputSchema":{}`, ".inputSchema.type is missing", "="},
		{tools, tool + `,"inputSchema":{"type":"string"}`, ".inputSchema.type is not object", "="},
		{tools, `"name":"t","inputSchema":{"type":"object","properties":[]}`, ".inputSchema.properties is not a JSON object", ""},
		{tools, `"name":"t","inputSchema":{"type":"object","properties":{"a":{},"b":true}}`, ".inputSchema.properties.b is not a JSON object", ""},
		{tools, `"name":"t","inputSchema":{"type":"object","required":["a",1]}`, ".inputSchema.required[] is not a JSON string", ""},
		{tools, tool + `,"outputSchema":{"type":"array"}`, ".outputSchema.type is not object", ""},
		{tools, tool + `,"description":null`, ".description is not a JSON string", "="},
		{tools, tool + `,"annotations":{"readOnlyHint":"true"}`, ".annotations.readOnlyHint is not a JSON boolean", "="},
		{prompts, `"name":"p","arguments":[{"required":true}]`, ".arguments[].name is missing", "="},
		{resources, `"uri":"a:b"`, ".name is missing", "="},
		{templates, `"name":"n","annotations":{"audience":["all"]}`, ".annotations.audience[] is not user or assistant", "="},
		{tasks, `"taskId":"1"`, "", "="},
	} {
		item := wire.Parse([]byte(`{"jsonrpc":"2.0","id":1,"result":{`+c.members+`}}`), wire.FromServer).Result
		if c.modern == "=" {
			c.modern = c.legacy
		}
		same(t, misfit(item, c.kind.shape(false)), c.legacy)
		same(t, misfit(item, c.kind.shape(true)), c.modern)
	}
}

func TestMalformedServerCostsOnlyWhatIsMalformed(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		sloppy := legacyFake("sloppy").declaring(`{"tools":[],"logging":true,"experimental":{"a":true,"b":{}}}`).
			on(mcp.MethodToolsList, result(`{"tools":[{"name":"bare"},{"name":"fine",`+anyInput+`},{"name":"odd","title":1}]}`))
		g := start(t, options(t, sloppy, legacyFake("a", "x")))
		same(t, string(g.shakeHands().Result.Get("capabilities").Raw()), `{"experimental":{"b":{}},"tools":{"listChanged":true}}`)
		for range 2 {
			same(t, g.tools(), "fine x")
		}
		says(t, &g.warnings, `server "sloppy" has malformed tools, which the list leaves out: in "bare", inputSchema is missing; in "odd", title is not a JSON string`)
		same(t, g.call("bare"), "sloppy ran bare")
	})
}
