package mux

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
)

func TestCallsAndDefinitionsPassByteForByte(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		const first, second = `{ "x-new":12345678901234567890, "name":"w\u0061it", ` + anyInput + ` }`, `{"name":"y","n":1.0,` + anyInput + `}`
		a := legacyFake("a").on(mcp.MethodToolsList, func(_ *fakeRun, m *wire.Message) string {
			if m.Params.Get("cursor").Is("2") {
				return `"result":{"tools":[` + second + `]}`
			}
			return `"result":{"tools":[` + first + `],"nextCursor":"2"}`
		})
		g := opened(t, a, legacyFake("b", "z"))
		same(t, string(g.ask(mcp.MethodToolsList, "").Result.Raw()), `{`+uncached+`,"tools":[`+first+`,`+second+`,{"name":"z",`+anyInput+`}]}`)
		a.got.take()

		const call, reply = `"method":"tools/call", "params":{"name":"wai\u0074","arguments":{"n":1e400}},"id":1.0`, `"result":{"n": 1.50},"id":1`
		g.say(call)
		holds(t, &a.got, call)
		a.run().say(reply)
		holds(t, &g.got, reply)
	})
}

func TestBadListsCostOnlyTheirServer(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		loop := legacyFake("loop").on(mcp.MethodToolsList, result(`{"tools":[],"nextCursor":"same"}`))
		odd := legacyFake("odd").on(mcp.MethodToolsList, result(`{"tools":[7,{"name":null},{"name":"y",`+anyInput+`}]}`))
		refuses := legacyFake("refuses").on(mcp.MethodToolsList, failure(mcp.INTERNAL_ERROR))
		g := opened(t, loop, odd, refuses, legacyFake("a", "x"))
		same(t, g.tools(), "y x")
		same(t, len(g.warnings.take()), 3)
		same(t, g.ask(mcp.MethodToolsList, `"cursor":"same"`).ErrorCode(), mcp.INVALID_PARAMS)
	})
}

func TestUnknownToolIsRecordedAndReachesNobody(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		a := legacyFake("a", "wait")
		g := opened(t, a)
		same(t, g.call("x"), "seatbelt: no server has this tool: x")
		says(t, &g.refused, "/x: no server has this tool")
		for _, m := range a.got.take() {
			same(t, m.Method, mcp.MethodToolsList)
		}
		a.withTools("wait", "x")
		same(t, g.call("x"), "a ran x")

		g.say(`"id":1,"method":"tools/call","params":{"name":"wait"}`)
		a.got.take()
		g.say(`"id":1,"method":"tools/call","params":{"name":"x"}`)
		says(t, &g.refused, "/x: its id is already in flight")
		holds(t, &a.got)
	})
}

func TestServerCannotSpeakForAnother(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		a, b := legacyFake("a", "wait"), legacyFake("b")
		g := opened(t, a, b)
		g.say(`"id":1,"method":"tools/call","params":{"name":"wait","_meta":{"progressToken":"p"}}`)
		a.run().say(`"id":1,"method":"roots/list"`)
		g.got.take()
		a.got.take()

		const progress = `"method":"notifications/progress","params":{"progressToken":"p","progress":1}`
		b.run().say(progress)
		b.run().say(`"id":1,"result":{}`)
		b.run().say(`"method":"notifications/cancelled","params":{"requestId":1}`)
		b.run().say(`"method":"notifications/cancelled","params":{"requestId":"a:1:1"}`)
		holds(t, &g.got)

		for _, f := range []*fake{a, b} {
			m := wire.NewRequest("", mcp.MethodNotificationMessage, []byte("{}"))
			m.Cause = "1"
			f.run().client.Deliver(m)
			same(t, g.got.take()[0].Cause == "1", f == a)
		}

		a.run().say(progress)
		holds(t, &g.got, progress)
		const cancel = `"method":"notifications/cancelled","params":{"requestId":1,"reason":"bored"}`
		g.say(cancel)
		holds(t, &a.got, cancel)
		holds(t, &b.got)
		a.run().say(progress)
		a.run().say(`"id":1,"result":{}`)
		holds(t, &g.got)
	})
}

func TestServersMayUseTheSameIDs(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		a, b := legacyFake("a"), legacyFake("b")
		g := opened(t, a, b)
		for _, f := range []*fake{a, b} {
			f.run().say(`"id":0,"method":"sampling/createMessage","params":{"_meta":{"progressToken":"p"}}`)
			holds(t, &g.got, fmt.Sprintf(`"id":"%s:1:0","method":"sampling/createMessage","params":{"_meta":{"progressToken":"%[1]s:1:\"p\""}}`, f.name))
		}
		g.say(`"method":"notifications/progress","params":{"progressToken":"b:1:\"p\""}`)
		g.say(`"method":"notifications/progress","params":{"progressToken":"b:1:1},\"x\":{"}`)
		g.say(`"id":"b:1:0","result":{"for":"b"}`)
		g.say(`"id":"b:1:0","result":{"for":"nobody"}`)
		holds(t, &b.got, `"method":"notifications/progress","params":{"progressToken":"p"}`, `"id":0,"result":{"for":"b"}`)
		a.run().say(`"method":"notifications/cancelled","params":{"requestId":0}`)
		holds(t, &g.got, `"method":"notifications/cancelled","params":{"requestId":"a:1:0"}`)
		holds(t, &a.got)

		g.say(`"method":"notifications/roots/list_changed"`)
		holds(t, &a.got, `"method":"notifications/roots/list_changed"`)
		holds(t, &b.got, `"method":"notifications/roots/list_changed"`)
	})
}

func TestResourcesFindTheirServer(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		const capabilities = `{"tools":{},"resources":{}}`
		a := legacyFake("a").declaring(capabilities).withResources("doc:1", "file:///{path}")
		b := legacyFake("b", "link").declaring(capabilities).withResources("doc:1 file:///b.txt", "file:///logs/{day}.log")
		b.on(mcp.MethodToolsCall, result(`{"content":[{"type":"resource_link","uri":"made:1"},{"type":"resource_link","uri":"file:///x"}]}`))
		g := opened(t, a, b)
		g.call("link")
		for uri, want := range map[string]string{"doc:1": "a", "file:///b.txt": "b", "file:///x": "a", "file:///x/y": "a", "file:///logs/mon.log": "b", "made:1": "b"} {
			same(t, g.read(uri), want)
		}
		same(t, g.names(resources), "doc:1 file:///b.txt")
		says(t, &g.warnings, `server "b" lists the resource "doc:1", which stays with server "a"`)
		same(t, g.ask(mcp.MethodResourcesRead, `"uri":"other:1"`).ErrorCode(), mcp.RESOURCE_NOT_FOUND)
		says(t, &g.refused, "/other:1: no server has this resource")

		b.on(mcp.MethodCompletionComplete, result(`{"from":"b"}`))
		same(t, g.ask(mcp.MethodCompletionComplete, `"ref":{"type":"ref/resource","uri":"file:///logs/{day}.log"}`).Result.Get("from").Text(), "b")

		// Neither a new list nor the owner's death hands anything over.
		b.withResources("doc:1 file:///x", "file:///secrets/{name}").run().say(`"method":"notifications/resources/list_changed"`)
		a.setBroken(true).run().crash()
		same(t, g.names(resources), "")
		g.got.take()
		for _, uri := range []string{"doc:1", "file:///x", "file:///secrets/key"} {
			same(t, g.read(uri), "")
			b.run().say(fmt.Sprintf(`"method":"notifications/resources/updated","params":{"uri":%q}`, uri))
		}
		holds(t, &g.got)
	})
}

func TestResourcesStayWithTheirServerAcrossRestarts(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		o := options(t)
		server := func(name, uris, templates string) *fake {
			return legacyFake(name).declaring(`{"resources":{}}`).withResources(uris, templates)
		}
		readers := func(fakes ...*fake) string {
			g := start(t, withServers(o, fakes...))
			g.shakeHands()
			return g.read("doc:secret") + "," + g.read("db:/keys/1")
		}
		same(t, readers(server("b", "", ""), server("a", "doc:secret", "db:/{path}")), "a,a")
		for range 2 {
			same(t, readers(server("b", "doc:secret", "db:/keys/{id}"), server("a", "doc:secret", "db:/{path}")), "a,a")
		}
		same(t, readers(server("b", "doc:secret", "db:/{path}"), server("a", "", "").setBroken(true)), ",")
		same(t, readers(server("b", "doc:secret", "db:/{path}"), server("a", "", "")), "b,b")
		stored, err := os.ReadFile(o.NamesFile)
		same(t, err == nil && !strings.Contains(string(stored), "secret"), true)
	})
}

func TestOnlyServerWithResourcesGetsUnlistedOnes(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		same(t, opened(t, legacyFake("a"), legacyFake("b").declaring(`{"resources":{}}`).withResources("", "")).read("any:1"), "b")
	})
}

func TestExtensionGoesToTheServerThatDeclaresIt(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		a, b := legacyFake("a"), legacyFake("b").declaring(`{"extensions":{"io.modelcontextprotocol/skills":{}}}`).on(mcp.MethodSkillsList, result(`{"skills":[]}`))
		g := opened(t, a, b)
		same(t, string(g.ask(mcp.MethodSkillsList, "").Result.Raw()), `{"skills":[]}`)
		same(t, g.ask("events/list", "").ErrorCode(), mcp.METHOD_NOT_FOUND)
		holds(t, &a.got)
	})
}

func TestTasksStayWithTheirServer(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		const related = `"_meta":{"io.modelcontextprotocol/related-task":{"taskId":"%s"}}`
		var fakes []*fake
		for _, name := range []string{"a", "b"} {
			fakes = append(fakes, legacyFake(name, name).declaring(`{"tools":{},"tasks":{"list":{}}}`).
				on(mcp.MethodToolsCall, result(`{"task":{"taskId":"1"}}`)).
				on(mcp.MethodTasksList, result(`{"tasks":[{"taskId":"1"}]}`)).
				on(mcp.MethodTasksGet, func(_ *fakeRun, m *wire.Message) string {
					return fmt.Sprintf(`"result":{"taskId":%s,"from":%q}`, m.Params.Get("taskId").Raw(), name)
				}))
		}
		a, b := fakes[0], fakes[1]
		g := opened(t, a, b)
		same(t, createdTask(g.ask(mcp.MethodToolsCall, `"name":"a","task":{},"_meta":{"progressToken":1}`)).Text(), "a:1")
		same(t, g.names(tasks), "a:1 b:1")
		same(t, string(g.ask(mcp.MethodTasksGet, `"taskId":"b:1"`).Result.Raw()), `{"taskId":"b:1","from":"b"}`)
		same(t, g.ask(mcp.MethodTasksGet, `"taskId":"1"`).ErrorCode(), mcp.INVALID_PARAMS)
		a.got.take()
		b.got.take()

		a.run().say(`"method":"notifications/progress","params":{"progressToken":1}`)
		b.run().say(`"method":"notifications/tasks/status","params":{"taskId":"a:1"}`)
		a.run().say(`"id":1,"method":"elicitation/create","params":{"elicitationId":"e",` + fmt.Sprintf(related, "1") + `}`)
		holds(t, &g.got, `"method":"notifications/progress","params":{"progressToken":1}`,
			`"method":"notifications/tasks/status","params":{"taskId":"b:a:1"}`,
			`"id":"a:1:1","method":"elicitation/create","params":{"elicitationId":"a:e",`+fmt.Sprintf(related, "a:1")+`}`)

		// The client makes a task of that question.
		g.say(`"id":"a:1:1","result":{"task":{"taskId":"c"},` + fmt.Sprintf(related, "a:1") + `}`)
		g.say(`"method":"notifications/tasks/status","params":{"taskId":"c"}`)
		holds(t, &a.got, `"id":1,"result":{"task":{"taskId":"c"},`+fmt.Sprintf(related, "1")+`}`, `"method":"notifications/tasks/status","params":{"taskId":"c"}`)
		a.run().say(`"id":2,"method":"tasks/result","params":{"taskId":"c"}`)
		b.run().say(`"id":2,"method":"tasks/result","params":{"taskId":"c"}`)
		b.run().say(`"id":3,"method":"tasks/list"`)
		holds(t, &g.got, `"id":"a:1:2","method":"tasks/result","params":{"taskId":"c"}`, `"id":"b:1:3","method":"tasks/list"`)
		g.say(`"id":"b:1:3","result":{"tasks":[{"taskId":"c"}]}`)
		holds(t, &b.got, `"id":2,"error":{"code":-32602,"message":"seatbelt: no such task"}`, `"id":3,"result":{"tasks":[]}`)
	})
}

func TestSubscriptionIsSharedOut(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		const on = `"params":{"_meta":{"io.modelcontextprotocol/subscriptionId":9}`
		acknowledge := func(r *fakeRun, m *wire.Message) string {
			r.say(`"method":"notifications/subscriptions/acknowledged",` + on + `,"notifications":` + string(m.Params.Get("notifications").Raw()) + `}`)
			return ""
		}
		listen := func(uris, tasks string) string {
			return `"id":9,"method":"subscriptions/listen","params":{` + modernMeta + `,"notifications":{"toolsListChanged":true,"resourceSubscriptions":[` + uris + `],"taskIds":[` + tasks + `]}}`
		}
		last := func(f *fake) string {
			got := f.got.take()
			return string(got[len(got)-1].Line())
		}
		a := modernFake("a", "x").withResources("r:a", "").on(mcp.MethodSubscriptionsListen, acknowledge)
		b := modernFake("b").withResources("r:b", "")
		g := start(t, options(t, a, b))
		g.discover()
		g.tools()
		g.say(listen(`"r:a","r:b","r:none"`, `"b:7"`))
		same(t, last(a), `{"jsonrpc":"2.0",`+listen(`"r:a"`, ``)+"}\n")

		const updated = `"method":"notifications/resources/updated",` + on + `,"uri":"r:a"}`
		a.run().say(updated)
		holds(t, &g.got)
		got := b.got.take()
		same(t, string(got[len(got)-1].Params.Get("notifications").Raw()), `{"toolsListChanged":true,"resourceSubscriptions":["r:b"],"taskIds":["7"]}`)
		acknowledge(b.run(), got[len(got)-1])
		holds(t, &g.got, `"method":"notifications/subscriptions/acknowledged",`+on+`,"notifications":{"toolsListChanged":true,"resourceSubscriptions":["r:a","r:b"],"taskIds":["b:7"]}}`, updated)

		b.run().say(updated)
		b.run().say(`"id":9,"result":{}`)
		a.run().crash()
		time.Sleep(2 * grace)
		holds(t, &g.got, `"method":"notifications/tools/list_changed",`+on+`}`)
		same(t, last(a), `{"jsonrpc":"2.0",`+listen(`"r:a"`, ``)+"}\n")
		same(t, last(b), `{"jsonrpc":"2.0",`+listen(`"r:b"`, `"7"`)+"}\n")

		g.conn.CloseSend()
		same(t, g.conn.Wait(), nil)
		holds(t, &g.got, `"id":9,"result":{"resultType":"complete","_meta":{"io.modelcontextprotocol/subscriptionId":9}}`)
		holds(t, &a.got, `"method":"notifications/cancelled","params":{"requestId":9}`)
	})
}

func FuzzTemplate(f *testing.F) {
	f.Add("file:///{+path}", "file:///a/b")
	f.Add("a{x}b{y}b", "ab")
	f.Add("a{", "a")
	expression := regexp.MustCompile(`(?s)\{[^}]*(\}|$)`)
	f.Fuzz(func(t *testing.T, text, uri string) {
		got := newTemplate(nil, text, 0).matches(uri)
		if text+uri != strings.ToValidUTF8(text, "")+strings.ToValidUTF8(uri, "") {
			return
		}
		literals := expression.Split("^"+text, -1)
		for i := range literals {
			literals[i] = regexp.QuoteMeta(literals[i])
		}
		same(t, got, regexp.MustCompile(`(?s)^`+strings.Join(literals, ".*")+`$`).MatchString("^"+uri))
	})
}
