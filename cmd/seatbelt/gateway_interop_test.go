//go:build interop

package main_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func toolStep(tool, arguments string, values ...string) tsStep {
	for _, value := range values {
		arguments = strings.Replace(arguments, "%", value, 1)
	}
	return tsStep{Tool: tool, Arguments: jsontext.Value(arguments)}
}

// awaitTools returns a step that lists the tools until these are among them.
// On a busy machine a server may start too late for the gateway's first listing.
func awaitTools(names ...string) tsStep {
	return tsStep{Method: "awaitTools", Arguments: jsontext.Value(`["` + strings.Join(names, `","`) + `"]`)}
}

func TestSafeNodeGatewayConfig(t *testing.T) {
	w := newWorld(t)
	evaluator := newEvaluator(w, func(tool string, out http.ResponseWriter, r *http.Request) {
		answerByName(map[string]string{"write_file": "allow", "move_file": "deny", "read_file": "status-503", "list_directory": "status-503"}[tool], out, r)
	})
	// npx finds the installed package in the working folder, and may fetch nothing.
	must(t, os.Symlink(interopFile(t, "node_modules"), filepath.Join(w.project, "node_modules")))
	w.write("project/package.json", "{}")
	w.vars = append(w.vars, "npm_config_offline=true", "npm_config_update_notifier=false")
	folder := filepath.Dir(w.write("projects/kept.txt", "kept"))
	w.write("project/safenode-gateway.json", fmt.Sprintf(`{
  "failMode": "fail_closed",
  "payloadMode": "redacted",
  "logFile": "./safenode-decisions.jsonl",
  "servers": [{"name": "filesystem", "command": "npx", "args": ["-y", "@modelcontextprotocol/server-filesystem", %q]}],
  "tools": {"read_file": {"failMode": "fail_open"}, "write_file": {"payloadMode": "metadata_only"}}
}`, folder))

	stdout, _ := w.run(0, "gateway", "--config", "./safenode-gateway.json", "--dry-run")
	wantText(t, stdout, `"server_name":"filesystem"`, "[REDACTED:email]")

	steps, _ := w.driveTS(tsPlan{SDK: "v1", Command: []string{binary, "gateway", "--config", "./safenode-gateway.json"}, Steps: []tsStep{
		awaitTools("write_file"),
		toolStep("write_file", `{"path":"%/new.txt","content":"private words"}`, folder),
		toolStep("move_file", `{"source":"%/kept.txt","destination":"%/moved.txt"}`, folder, folder),
		toolStep("read_file", `{"path":"%/new.txt"}`, folder),
		toolStep("list_directory", `{"path":"%"}`, folder),
	}})
	wantText(t, strings.Join(toolNames(steps[0]), " "), "read_file", "write_file")
	wantText(t, string(steps[2].Raw()), `"isError":true`, "SafeNode denied this call")
	wantText(t, string(steps[3].Raw()), "private words")
	wantText(t, string(steps[4].Raw()), `"isError":true`)
	wantText(t, w.read("projects/kept.txt")+" "+w.read("projects/new.txt"), "kept private words")
	if bodies := evaluator.received(); len(bodies) != 4 || strings.Contains(strings.Join(bodies, ""), "private words") {
		t.Errorf("the evaluator got %q", bodies)
	}
	log := slices.Collect(strings.Lines(w.read("project/safenode-decisions.jsonl")))
	if len(log) != 4 {
		t.Fatalf("the log holds %q", log)
	}
	wantText(t, log[2], `"tool":"read_file"`, `"degraded":true`, `"forwarded":true`, `"traceId":null`)
}

func TestGatewayWithReferenceServers(t *testing.T) {
	for _, sdk := range []string{"v1", "v2-legacy"} {
		t.Run(sdk, func(t *testing.T) {
			w := newWorld(t)
			w.vars = append(w.vars, "MEMORY_FILE_PATH="+filepath.Join(w.home, "memory.jsonl"))
			file := w.write("project/a.txt", "file text")
			// The twins ask for samples and forms under the same ids.
			w.policy(allowAll + "servers:\n" + serverEntry("files", npmServer(t, "filesystem", w.project)...) + serverEntry("memory", npmServer(t, "memory")...) +
				serverEntry("one", npmServer(t, "everything")...) + serverEntry("two", npmServer(t, "everything")...))
			together := []tsStep{
				toolStep("files__read_text_file", `{"path":"%"}`, file),
				toolStep("memory__create_entities", `{"entities":[{"name":"boat","entityType":"thing","observations":[]}]}`),
			}
			for _, twin := range []string{"one", "two"} {
				together = append(together,
					toolStep(twin+"__trigger-long-running-operation", `{"duration":1,"steps":3}`),
					toolStep(twin+"__trigger-sampling-request", `{"prompt":"from %"}`, twin),
					toolStep(twin+"__trigger-elicitation-request", `{}`))
			}
			answer := jsontext.Value(`{"action":"accept","content":{"name":"Teal"}}`)
			steps, seen := w.driveTS(tsPlan{SDK: sdk, Command: []string{binary, "gateway"}, Answers: []jsontext.Value{answer, answer}, Roots: []string{"file://" + w.project}, Steps: []tsStep{
				awaitTools("files__read_text_file", "memory__create_entities",
					"one__trigger-sampling-request", "one__trigger-elicitation-request", "two__trigger-sampling-request", "two__trigger-elicitation-request"),
				{Together: together},
				{Method: "getPrompt", Arguments: jsontext.Value(`{"name":"two__simple-prompt"}`)},
				{Method: "readResource", Arguments: jsontext.Value(`{"uri":"demo://resource/dynamic/text/3"}`)},
				{Method: "complete", Arguments: jsontext.Value(`{"ref":{"type":"ref/prompt","name":"one__completable-prompt"},"argument":{"name":"department","value":"E"}}`)},
			}})
			results := slices.Collect(steps[1].Items())
			for i, want := range []string{"file text", "boat", "operation completed", "sampled text", "Teal", "operation completed", "sampled text", "Teal"} {
				wantText(t, string(results[i].Raw()), want)
			}
			wantText(t, string(seen.Get("sampled").Raw()), "from one", "from two")
			// The SDK drops a last report that arrives together with its result.
			if reports := len(slices.Collect(seen.Get("progress").Items())); reports < 4 {
				t.Errorf("%d progress reports, want at least two from each twin", reports)
			}
			wantText(t, string(steps[2].Raw()), "simple prompt")
			wantText(t, string(steps[3].Raw()), "Resource 3")
			wantText(t, string(steps[4].Raw()), "Engineering")
		})
	}
}

func TestGatewayWithModernTypeScriptClient(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.policy(allowAll + "rules: [{match: two, action: ask}]\nservers:\n" +
		serverEntry("one", servePuppet(t, interviewer("one"))...) + serverEntry("two", servePuppet(t, interviewer("two"))...))
	form := jsontext.Value(`{"action":"accept","content":{"for":"teal"}}`)
	approval := jsontext.Value(`{"action":"accept","content":{"answer":"once"}}`)
	steps, seen := w.driveTS(tsPlan{SDK: "v2-modern", Command: []string{binary, "gateway"}, Answers: []jsontext.Value{form, approval, form}, ThinkMs: 600, Steps: []tsStep{
		awaitTools("one", "two"), toolStep("one", "{}"), toolStep("two", "{}"),
	}})
	wantText(t, strings.Join(toolNames(steps[0]), " "), "one two")
	for _, step := range steps[1:] {
		wantText(t, string(step.Raw()), "sampled text", "teal")
	}
	wantText(t, string(seen.Get("sampled").Raw()), `"systemPrompt":"one"`, `"systemPrompt":"two"`)
	wantText(t, string(seen.Get("progress").Raw()), `"progress":1`)
	wantText(t, w.read(".seatbelt/audit.jsonl"), `"decision":"ask-allow"`)
}
