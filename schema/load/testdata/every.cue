// Every setting once. every.yaml and every.json say the same.
import "strings"

_data: "${DATA}"

version:      1
default:      *"ask" | "deny"
mode:         "observe"
protectSelf:  false
onToolChange: "warn"
askTimeoutMs: 20 * 1000
logFile:      strings.Join(["logs", "audit.jsonl"], "/")
redact: patterns: [{type: "ticket", pattern: #"T-\d{6}"#}]
redact: allow: ["4111111111111111"]
redactResults: ["credentials", "ticket"]
evaluator:   "opa"
baseUrl:     "http://[::1]:8181/v1/data/a"
apiKey:      "loses-to-the-file"
apiKeyFile:  "opa.key"
failMode:    "raise"
payloadMode: "full"
timeoutMs:   250
context: team: id: 7
prefixTools: true
servers: [{
	name:    "fs"
	command: "npx"
	args: ["--port", 8080, "${project}", "$${KEPT}", "${UNSET:-fallback}"]
	env: DEBUG: true
	cwd: "~/work"
	redactResults: []
}, {
	name: "web"
	url:  "https://mcp.example/mcp"
	headers: Authorization: "Bearer ${TOKEN}"
}]
tools: fs__read_file: bypass: true
rules: [{
	name: "all"
	match: ["a", "b*"]
	server: "fs"
	kind: ["tool", "resource"]
	hints: readOnly: false
	when: {
		path: {under: ["${project}", _data, "~"], not: glob: "\(_data)/**"}
		id: oneOf: [12345678901234567890123, _data, [1, true]]
		"o.force": {equals: null, exists: true}
		n: {min: -1.5, max: 10}
		"**": {matches: #"^(?!a)\d"#, host: "*.example.com", holds: "ticket"}
	}
	after: ["x", "y"]
	action: "warn"
	reason: "Costs ${MONEY}."
	limit: {calls: 5, per: "1d12h"}
	mark: "z"
}, for prefix in ["admin"] {
	{match: prefix + "_*", action: "deny", hide: true}
}]
