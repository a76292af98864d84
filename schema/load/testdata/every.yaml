# Every setting once. every.json and every.cue say the same.
version: 1
default: ask
mode: observe
protectSelf: false
onToolChange: warn
askTimeoutMs: 20000
logFile: logs/audit.jsonl
redact:
  patterns:
    - {type: ticket, pattern: 'T-\d{6}'}
  allow: [4111111111111111]
redactResults: [credentials, ticket]
evaluator: opa
baseUrl: http://[::1]:8181/v1/data/a
apiKey: loses-to-the-file
apiKeyFile: opa.key
failMode: raise
payloadMode: full
timeoutMs: 250
context: {team: {id: 7}}
prefixTools: true
servers:
  - name: fs
    type: stdio
    command: npx
    args: [--port, 8080, "${project}", "$${KEPT}", "${UNSET:-fallback}"]
    env: {DEBUG: true}
    cwd: ~/work
    redactResults: []
  - name: web
    url: https://mcp.example/mcp
    headers:
      Authorization: Bearer ${TOKEN}
tools:
  fs__read_file: {bypass: true}
rules:
  - name: all
    match: [a, b*]
    server: fs
    kind: [tool, resource]
    hints: {readOnly: false}
    when:
      path: {under: ["${project}", "${DATA}", "~"], not: {glob: "${DATA}/**"}}
      id: {oneOf: [12345678901234567890123, "${DATA}", [1, True]]}
      o.force: {equals: null, exists: true}
      n: {min: -1.5, max: 10}
      "**": {matches: '^(?!a)\d', host: "*.example.com", holds: ticket}
    after: [x, y]
    action: warn
    reason: Costs ${MONEY}.
    limit: {calls: 5, per: 1d12h}
    mark: z
  - {match: admin_*, action: deny, hide: true}
