package mux

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
)

const toolsChanged = `"method":"notifications/tools/list_changed","params":{}`

func TestCrashCostsOnlyItsOwnTools(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		a, b := legacyFake("a", "wait", "x"), legacyFake("b", "y")
		g := opened(t, a, b)
		g.say(`"id":1,"method":"tools/call","params":{"name":"wait"}`)
		same(t, len(a.got.take()), 1)
		a.run().say(`"id":5,"method":"roots/list"`)
		g.got.take()
		a.setBroken(true).run().crash()
		holds(t, &g.got, toolsChanged,
			`"id":1,"result":{"resultType":"complete","content":[{"type":"text","text":"seatbelt: server \"a\" has stopped (exit status 1). The request was not sent again; it may have been carried out."}],"isError":true}`,
			`"method":"notifications/cancelled","params":{"requestId":"a:1:5"}`)
		same(t, g.tools(), "y")
		same(t, g.call("y"), "b ran y")
		same(t, g.call("x"), `seatbelt did not send this request: server "a" has stopped (exit status 1).`)
		says(t, &g.refused, `a/x: server "a" has stopped (exit status 1)`)

		time.Sleep(2 * time.Minute)
		var gaps []time.Duration
		for runs, i := a.started(), 1; i < len(runs); i++ {
			gaps = append(gaps, runs[i].started.Sub(runs[i-1].started))
		}
		same(t, fmt.Sprint(gaps), "[100ms 200ms 400ms 800ms 1.6s 3.2s 6.4s 12.8s 25.6s 30s 30s]")
		says(t, &g.warnings, `server "a" has stopped (exit status 1); restarting it`)

		a.setBroken(false)
		time.Sleep(longestDelay)
		holds(t, &g.got, toolsChanged)
		for _, m := range a.got.take() {
			same(t, m.Method == mcp.MethodToolsCall, false)
		}
		g.say(`"id":"a:1:5","result":{}`)
		holds(t, &a.got)
		same(t, g.call("x"), "a ran x")
	})
}

func TestRestartedServerHearsTheSessionAgain(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		a := legacyFake("a").declaring(`{"logging":{},"resources":{"subscribe":true}}`).withResources("r:1 r:2", "")
		a.on(mcp.MethodSetLogLevel, result("{}")).on(mcp.MethodResourcesSubscribe, result("{}")).on(mcp.MethodResourcesUnsubscribe, result("{}"))
		b := legacyFake("b")
		g := opened(t, a, b)
		same(t, string(g.ask(mcp.MethodSetLogLevel, `"level":"error"`).Result.Raw()), "{}")
		g.ask(mcp.MethodResourcesSubscribe, `"uri":"r:1"`)
		g.ask(mcp.MethodResourcesSubscribe, `"uri":"r:2"`)
		g.ask(mcp.MethodResourcesUnsubscribe, `"uri":"r:1"`)
		holds(t, &b.got)
		a.got.take()
		a.run().crash()
		time.Sleep(time.Second)
		var heard []string
		for _, m := range a.got.take() {
			heard = append(heard, string(m.Method)+string(m.Params.Raw()))
		}
		same(t, strings.Join(heard, " "), `initialize{`+handshake+`} notifications/initialized logging/setLevel{"level":"error"} resources/subscribe{"uri":"r:2"}`)
	})
}

func TestFrozenServerStallsNoOther(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		a, b := legacyFake("a", "x"), legacyFake("b", "y")
		g := opened(t, a, b)
		a.run().freeze(true)
		big := strings.Repeat("x", 20<<20)
		for id := range 5 { // one is being written, three wait, and one is too many
			g.say(fmt.Sprintf(`"id":%d,"method":"tools/call","params":{"name":"x","arguments":{"text":"%s"}}`, id, big))
			same(t, g.call("y"), "b ran y")
		}
		g.say(`"method":"notifications/cancelled","params":{"requestId":2}`)
		says(t, &g.refused, `a/x: server "a" is not reading its input`, "a/x: the client cancelled it before it could be sent")

		began := time.Now()
		same(t, g.tools(), "x y")
		same(t, g.tools(), "x y")
		same(t, time.Since(began), grace)

		a.run().freeze(false)
		var answered []wire.ID
		for _, m := range g.got.take() {
			answered = append(answered, m.ID)
		}
		same(t, fmt.Sprint(answered), "[4 0 1 3]")
	})
}

// Denials and cancellations end requests that still lie in the pipe. If the
// hub took that for room, this test's own goroutine would block.
func TestEndedRequestsStillFillThePipe(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		a := legacyFake("a", "x")
		g := opened(t, a, legacyFake("b", "y"))
		a.run().freeze(true)
		for id := range 200 {
			g.say(fmt.Sprintf(`"id":%d,"method":"tools/call","params":{"name":"x"}`, id))
			if id%2 == 0 {
				a.run().say(fmt.Sprintf(`"id":%d,"result":{"isError":true}`, id))
			} else {
				g.say(fmt.Sprintf(`"method":"notifications/cancelled","params":{"requestId":%d}`, id))
			}
		}
		same(t, g.call("y"), "b ran y")
		g.conn.CloseSend()
		same(t, g.conn.Wait(), nil)
	})
}

func TestLateListIsAnnounced(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		a := legacyFake("a", "x")
		g := opened(t, a)
		a.withTools("x", "y").run().freeze(true)
		same(t, g.tools(), "x")
		a.run().freeze(false)
		holds(t, &g.got, toolsChanged)

		// A list that is known to have changed is worth a longer wait.
		run := a.withTools("z").run()
		run.say(toolsChanged)
		holds(t, &g.got, toolsChanged)
		run.freeze(true)
		time.AfterFunc(patience/2, func() { run.freeze(false) })
		same(t, g.tools(), "z")
	})
}

func TestErrorThatEveryServerGivesIsPassedOn(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		var fakes []*fake
		for _, name := range []string{"a", "b"} {
			f := legacyFake(name).declaring(`{"tools":{},"logging":{}}`)
			for _, method := range []mcp.MCPMethod{mcp.MethodToolsList, mcp.MethodSetLogLevel, mcp.MethodSubscriptionsListen} {
				f.on(method, failure(mcp.INVALID_PARAMS))
			}
			fakes = append(fakes, f)
		}
		g := opened(t, fakes...)
		same(t, g.ask(mcp.MethodToolsList, "").ErrorCode(), mcp.INVALID_PARAMS)
		same(t, g.ask(mcp.MethodSetLogLevel, `"level":"loud"`).ErrorCode(), mcp.INVALID_PARAMS)
		same(t, g.ask(mcp.MethodSubscriptionsListen, `"notifications":{}`).ErrorCode(), mcp.INVALID_PARAMS)
	})
}

func TestCallCancelledWhileHeldIsNeverSent(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		a := legacyFake("a", "x")
		a.delay = time.Second
		g := start(t, options(t, a))
		g.say(`"id":1,"method":"tools/call","params":{"name":"x"}`)
		g.say(`"method":"notifications/cancelled","params":{"requestId":1}`)
		time.Sleep(time.Minute)
		says(t, &g.refused, "/x: the client cancelled it before it could be sent")
		same(t, len(a.got.take()), 1) // the listing
		holds(t, &g.got)
	})
}

func TestLeavingWaitsOnlyForTheClientsRequests(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		late, mute := legacyFake("late"), legacyFake("mute").on(mcp.MethodToolsList, nil)
		late.delay = time.Hour
		g := start(t, options(t, late, mute))
		g.shakeHands()
		g.tools()
		listing := mute.got.take()[2]
		left := time.Now()
		g.conn.CloseSend()
		same(t, g.conn.Wait(), nil)
		same(t, time.Since(left), 0)
		same(t, mute.got.take()[0].Cancels(), listing.ID)
	})
}

// Whatever the servers do, each call gets one reply, reaches at most one
// server once, and is either sent or recorded as refused.
func TestEveryCallIsAnsweredOnce(t *testing.T) {
	for seed := range uint64(30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			inBubble(t, func(t *testing.T) {
				random := rand.New(rand.NewPCG(seed, 0))
				fakes := []*fake{legacyFake("a", "ta"), legacyFake("b", "tb"), legacyFake("c", "tc")}
				g := opened(t, fakes...)
				tool := map[wire.ID]string{}
				for id := range 300 {
					switch victim := fakes[random.IntN(2)]; random.IntN(20) {
					case 0:
						victim.run().crash()
					case 1, 2:
						victim.run().freeze(random.IntN(2) == 0)
					case 3:
						time.Sleep(time.Duration(random.IntN(3000)) * time.Millisecond)
					default:
						name := []string{"ta", "tb", "tc", "none"}[random.IntN(4)]
						tool[wire.ID(fmt.Sprint(id))] = name
						g.say(fmt.Sprintf(`"id":%d,"method":"tools/call","params":{"name":%q,"arguments":{"pad":"%*s"}}`, id, name, random.IntN(3000), ""))
					}
				}
				for _, f := range fakes {
					f.run().freeze(false)
				}
				g.conn.CloseSend()
				same(t, g.conn.Wait(), nil)

				sent := map[wire.ID]bool{}
				for _, f := range fakes {
					for _, m := range f.got.take() {
						if m.Method == mcp.MethodToolsCall {
							same(t, sent[m.ID], false)
							same(t, tool[m.ID], "t"+f.name)
							sent[m.ID] = true
						}
					}
				}
				unsent := 0
				for _, m := range g.got.take() {
					if m.Kind != wire.Response {
						continue
					}
					same(t, tool[m.ID] != "", true)
					if tool[m.ID] == "tc" {
						same(t, textOf(m), "c ran tc")
					}
					if strings.Contains(textOf(m), "did not send") || m.Error.Exists() {
						same(t, sent[m.ID], false)
						unsent++
					}
					delete(tool, m.ID)
				}
				same(t, len(tool), 0)
				same(t, len(g.refused.take()), unsent)
			})
		})
	}
}
