package mux

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
)

func TestCollisionPrefixesEveryToolForGood(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		a, b := legacyFake("a", "x", "y"), legacyFake("b", "x")
		o := options(t, a, b)
		g := start(t, o)
		g.shakeHands()
		same(t, g.tools(), "a__x a__y b__x")
		says(t, &g.warnings, `every tool is named server__tool, because servers "a" and "b" both have the tool "x" (remembered in `+o.NamesFile+`)`)
		b.got.take()
		same(t, g.call("b__x"), "b ran x")
		same(t, b.got.take()[0].Alias, "b__x")
		same(t, g.call("x"), "seatbelt: no server has this tool: x")

		g = start(t, withServers(o, legacyFake("a", "x", "y"), legacyFake("b").setBroken(true)))
		g.shakeHands()
		same(t, g.tools(), "a__x a__y")
		same(t, g.call("b__x"), `seatbelt did not send this request: server "b" has stopped (exit status 1).`)
		says(t, &g.refused, `b/x: server "b" has stopped (exit status 1)`)
	})
}

func TestNameNeverMovesInSilence(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		o := options(t)
		run := func(fakes ...*fake) *rig {
			g := start(t, withServers(o, fakes...))
			g.shakeHands()
			return g
		}
		same(t, run(legacyFake("old", "x"), legacyFake("b")).tools(), "x")

		g := run(legacyFake("a", "x"), legacyFake("b"))
		same(t, g.tools(), "x")
		says(t, &g.warnings, `the tool name "x" passes to server "a" from "old", which is no longer configured`)

		g = run(legacyFake("a").setBroken(true), legacyFake("b", "x"))
		same(t, g.tools(), "b__x")
		same(t, g.call("x"), `seatbelt did not send this request: server "a" has stopped (exit status 1).`)
	})
}

func TestLateCollisionLeavesOldNamesWithTheirServer(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		late := legacyFake("late", "x")
		late.delay = time.Minute
		g := opened(t, late, legacyFake("a", "x"))
		time.Sleep(time.Minute)
		same(t, g.tools(), "late__x a__x")
		same(t, g.call("x"), "a ran x")
	})
}

func TestPromptsAreNamedApart(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		withPrompt := func(f *fake) *fake {
			return f.declaring(`{"tools":{},"prompts":{}}`).on(mcp.MethodPromptsList, result(`{"prompts":[{"name":"p"}]}`))
		}
		b := withPrompt(legacyFake("b", "y"))
		g := opened(t, withPrompt(legacyFake("a", "x")), b)
		same(t, g.names(prompts)+" "+g.tools(), "a__p b__p x y")
		b.got.take()
		g.say(`"id":1,"method":"prompts/get","params":{"name":"b__p"}`)
		g.say(`"id":2,"method":"completion/complete","params":{"ref":{"type":"ref/prompt","name":"b__p"}}`)
		holds(t, &b.got, `"id":1,"method":"prompts/get","params":{"name":"p"}`, `"id":2,"method":"completion/complete","params":{"ref":{"type":"ref/prompt","name":"p"}}`)
	})
}

func TestPrefixedNamesAreMended(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		o := options(t, legacyFake("my server", "a.b", "a_b", "größe", strings.Repeat("n", 70)))
		o.PrefixTools = true
		g := start(t, o)
		names := strings.Fields(g.tools())
		same(t, regexp.MustCompile(`^my_server__a_b_\w{6} my_server__a_b my_server__gr__e my_server__n{34}_\w{6}$`).MatchString(strings.Join(names, " ")), true)
		same(t, g.call(names[0]), "my server ran a.b")
		says(t, &g.warnings)
	})
}

// Whichever servers are up and whatever they list, across restarts, a name
// leads to one server only, and a prefixed one is valid and unique.
func TestNamesAreStable(t *testing.T) {
	t.Parallel()
	valid := regexp.MustCompile(`^[a-zA-Z0-9_-]{1,52}$`)
	servers := []Server{{Name: "a"}, {Name: "a__b"}, {Name: "a.b"}, {Name: "a_b"}, {Name: strings.Repeat("long", 20)}}
	pool := []string{"c", "b__c", "b.c", "b_c", "a__c", "a__b__c", "é", strings.Repeat("n", 60), strings.Repeat("n", 61)}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		o := options(t)
		o.Servers = servers
		serverOf := map[string]string{}
		for round := range 8 {
			o.PrefixTools = random.IntN(4) == 0
			n, err := openLedger(o)
			same(t, err, nil)
			var owners []owner
			for _, i := range random.Perm(len(servers) * len(pool))[:1+3*round] {
				owners = append(owners, owner{Server: servers[i%len(servers)].Name, Name: pool[i/len(servers)]})
			}
			given, _ := n.give(tools, owners)
			seen := map[string]bool{}
			for i, name := range given {
				if was := serverOf[name]; seen[name] || was != "" && was != owners[i].Server || name != owners[i].Name && !valid.MatchString(name) {
					t.Fatalf("seed %d: %v is named %q, which was given to %q", seed, owners[i], name, was)
				}
				seen[name], serverOf[name] = true, owners[i].Server
			}
		}
	}
}

func TestUnreadableNamesFile(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]string{
		`{"version":1,"registers":`:   "is damaged; delete it to have tool names chosen afresh",
		``:                            "is damaged; delete it to have tool names chosen afresh",
		`{"version":2,"registers":7}`: "was written by a newer seatbelt; upgrade, or delete it to have tool names chosen afresh",
	} {
		o := options(t)
		same(t, os.WriteFile(o.NamesFile, []byte(content), 0o600), nil)
		_, err := New(o)
		same(t, fmt.Sprint(err), o.NamesFile+" "+want)
	}
}
