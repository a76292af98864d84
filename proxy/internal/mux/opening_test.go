package mux

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
)

func TestHandshakeIsMerged(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		a := legacyFake("a").on(mcp.MethodInitialize, result(`{"protocolVersion":"2024-11-05","capabilities":{"x":null,"prompts":null,"resources":{"subscribe":false},"logging":{}},"instructions":"Read first."}`))
		b := legacyFake("b").on(mcp.MethodInitialize, result(`{"protocolVersion":"2025-06-18","capabilities":{"resources":{"subscribe":true},"x":{"y":[1]}},"instructions":"Be brief."}`))
		g := start(t, options(t, a, b))
		same(t, string(g.shakeHands().Result.Raw()), `{"protocolVersion":"2025-06-18","serverInfo":{"name":"seatbelt","version":"1"},`+
			`"capabilities":{"resources":{"subscribe":true,"listChanged":true},"logging":{},"x":{"y":[1]}},"instructions":"## a\n\nRead first.\n\n## b\n\nBe brief."}`)
		got := a.got.take()
		same(t, len(got), 2)
		same(t, string(got[0].Params.Raw()), "{"+handshake+"}")
		same(t, got[1].Method, mcp.MethodNotificationInitialized)
		says(t, &g.warnings)
	})
}

func TestClientThatDoesNotWait(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		a := legacyFake("a", "x", "y")
		a.delay = 3 * time.Second
		g := start(t, options(t, a, legacyFake("b", "z")))
		g.say(`"id":0,"method":"initialize","params":{` + handshake + `}`)
		g.say(`"method":"notifications/initialized"`)
		for i := range 20 {
			g.say(fmt.Sprintf(`"id":%d,"method":"tools/call","params":{"name":"%c"}`, i+1, "xy"[i%2]))
		}
		g.conn.CloseSend()
		same(t, g.conn.Wait(), nil)
		got := g.got.take()
		same(t, len(got), 21)
		for i, reply := range got[1:] {
			same(t, fmt.Sprint(reply.ID, " ", textOf(reply)), fmt.Sprintf("%d a ran %c", i+1, "xy"[i%2]))
		}
	})
}

func TestCallBeforeAnyOpening(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		same(t, start(t, options(t, legacyFake("a", "x"), legacyFake("b", "y"))).call("y"), "b ran y")
	})
}

func TestReadyWithItsSlowestServer(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		var fakes []*fake
		for s := range 20 {
			names := make([]string, 100)
			for i := range names {
				names[i] = fmt.Sprintf("tool_%d_%d", s, i)
			}
			f := legacyFake(fmt.Sprint("s", s), names...)
			f.delay = time.Duration(s+1) * 100 * time.Millisecond
			fakes = append(fakes, f)
		}
		began := time.Now()
		g := start(t, options(t, fakes...))
		g.shakeHands()
		same(t, len(strings.Fields(g.tools())), 2000)
		same(t, time.Since(began), 2*time.Second)
	})
}

func TestFirstListingWaitsTenSecondsAtMost(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		late, mute := legacyFake("late", "y"), legacyFake("mute").on(mcp.MethodToolsList, nil)
		late.on(mcp.MethodServerDiscover, nil).delay = time.Minute
		a := legacyFake("a", "x").on(mcp.MethodServerDiscover, nil)
		began := time.Now()
		g := start(t, options(t, a, late, mute.on(mcp.MethodServerDiscover, nil)))
		same(t, g.discover().ErrorCode(), mcp.METHOD_NOT_FOUND)
		same(t, g.shakeHands().Result.Get("capabilities").Get("prompts").Exists(), true)
		same(t, g.tools(), "x")
		same(t, time.Since(began) <= 10*time.Second, true)

		mute.run().say(`"method":"notifications/message"`)
		g.got.take()
		began = time.Now()
		same(t, g.tools(), "x")
		same(t, time.Since(began), 0)
		time.Sleep(time.Minute)
		holds(t, &g.got, `"method":"notifications/tools/list_changed","params":{}`)
		same(t, g.tools(), "x y")
	})
}

func TestEra(t *testing.T) {
	exits := func(r *fakeRun, _ *wire.Message) string { r.crash(); return "" }
	slow := func(f *fake) *fake { f.delay = 5 * time.Second; return f }
	for name, c := range map[string]struct {
		other  func() *fake
		modern bool
		tools  string
	}{
		"modern":      {func() *fake { return modernFake("b", "y") }, true, "x y"},
		"slow modern": {func() *fake { return slow(modernFake("b", "y")) }, true, "x y"},
		"broken":      {func() *fake { return legacyFake("b", "y").setBroken(true) }, true, "x"},
		"frozen":      {func() *fake { f := modernFake("b", "y"); f.delay = time.Hour; return f }, true, "x"},
		"unreachable": {func() *fake {
			return legacyFake("b").on(mcp.MethodServerDiscover, failure(mcp.INTERNAL_ERROR)).on(mcp.MethodInitialize, failure(mcp.INTERNAL_ERROR))
		}, true, "x"},
		"legacy":      {func() *fake { return legacyFake("b", "y") }, false, "x y"},
		"slow legacy": {func() *fake { return slow(legacyFake("b", "y")) }, false, "x y"},
		"legacy that ignores discover": {func() *fake {
			return legacyFake("b", "y").on(mcp.MethodServerDiscover, nil).on(mcp.MethodPing, result("{}"))
		}, false, "x y"},
		"legacy that exits on discover": {func() *fake { return legacyFake("b", "y").on(mcp.MethodServerDiscover, exits) }, false, "x y"},
		"discovers only legacy revisions": {func() *fake {
			return legacyFake("b", "y").on(mcp.MethodServerDiscover, result(`{"supportedVersions":["2025-11-25"]}`))
		}, false, "x y"},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T) {
				// Like go-sdk's, this server stays with the era that it hears first.
				a, discovered := modernFake("a", "x"), map[*fakeRun]bool{}
				answer := a.replies[mcp.MethodServerDiscover]
				a.on(mcp.MethodServerDiscover, func(r *fakeRun, m *wire.Message) string { discovered[r] = true; return answer(r, m) })
				a.on(mcp.MethodInitialize, func(r *fakeRun, m *wire.Message) string {
					if discovered[r] {
						return failure(0)(r, m)
					}
					return `"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}`
				})
				b := c.other()
				g := start(t, options(t, a, b))
				reply := g.discover()
				same(t, reply.Result.Exists(), c.modern)
				if !c.modern {
					same(t, reply.ErrorCode(), mcp.METHOD_NOT_FOUND)
					g.shakeHands()
				}
				same(t, g.tools(), c.tools)
				if !c.modern {
					var last string
					for _, m := range b.got.take() {
						if m.Method == mcp.MethodInitialize {
							last = string(m.Params.Raw())
						}
					}
					same(t, last, "{"+handshake+"}")
				}
			})
		})
	}
}

func TestAServerThatHearsBothOpeningsAtOnceIsRestarted(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		a := modernFake("a", "x").declaring(`{"tools":{}}`)
		a.delay = 2 * time.Second
		g := start(t, options(t, a, legacyFake("b", "y")))
		same(t, g.discover().ErrorCode(), mcp.METHOD_NOT_FOUND)
		g.shakeHands()
		same(t, g.tools(), "x y")
		same(t, len(a.started()), 2)
		same(t, len(g.warnings.take()), 0)
	})
}

func TestDiscoveryIsMerged(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		b := modernFake("b").on(mcp.MethodServerDiscover, result(`{"supportedVersions":["2026-07-28","2025-11-25"],"capabilities":{"extensions":{"x/y":{}}},"instructions":"Hi."}`))
		g := start(t, options(t, b, modernFake("a")))
		g.meta = strings.Replace(modernMeta, "2026-07-28", "2099-01-01", 1)
		same(t, string(g.ask(mcp.MethodServerDiscover, "").Error.Get("data").Raw()), `{"supported":["2026-07-28"],"requested":"2099-01-01"}`)
		same(t, string(g.discover().Result.Raw()), `{"resultType":"complete","ttlMs":0,"cacheScope":"private","supportedVersions":["2026-07-28"],`+
			`"_meta":{"io.modelcontextprotocol/serverInfo":{"name":"seatbelt","version":"1"}},`+
			`"capabilities":{"extensions":{"x/y":{}},"tools":{"listChanged":true},"resources":{"listChanged":true}},"instructions":"## b\n\nHi."}`)
		same(t, g.ask(mcp.MethodPing, "").ErrorCode(), mcp.METHOD_NOT_FOUND)
		same(t, g.ask(mcp.MethodTasksResult, `"taskId":"1"`).ErrorCode(), mcp.METHOD_NOT_FOUND)
	})
}

func TestServerWithNoSharedRevisionIsNamed(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		g := opened(t, legacyFake("a", "x"), modernFake("new", "y"))
		says(t, &g.warnings, `server "new" shares no protocol revision with the client (no)`)
		same(t, g.call("y"), `seatbelt did not send this request: no server has this tool now; server "new" shares no protocol revision with the client (no).`)

		g = start(t, options(t, modernFake("new")))
		same(t, textOf(g.shakeHands()), `seatbelt: no server is available: server "new" shares no protocol revision with the client (no)`)

		future := modernFake("future", "y").on(mcp.MethodServerDiscover, func(*fakeRun, *wire.Message) string {
			return `"error":{"code":-32022,"message":"no","data":{"supported":["2030-01-01"]}}`
		})
		late := legacyFake("late", "z")
		late.delay = time.Minute
		g = start(t, options(t, future, modernFake("a", "x"), late))
		g.discover()
		time.Sleep(time.Minute)
		same(t, g.tools(), "x")
		says(t, &g.warnings, `server "future" shares no protocol revision with the client (it speaks 2030-01-01)`,
			`server "late" speaks only revisions before 2026-07-28, and the client has chosen a later one; reconnect the client to use it`)
	})
}

func TestEndsWhenNoServerCanStart(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		g := start(t, options(t, legacyFake("a").setBroken(true), legacyFake("b").setBroken(true)))
		same(t, g.ask(mcp.MethodInitialize, handshake).Error.Exists(), true)
		synctest.Wait()
		same(t, g.conn.Wait().Error(), `no server could start: server "a" has stopped (exit status 1); server "b" has stopped (exit status 1)`)
	})
}
