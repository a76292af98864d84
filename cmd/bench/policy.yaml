# What the benchmark runs under: ten rules, with self-protection, result
# redaction, pinning and the log all on.
version: 1
default: deny
redactResults: [credentials]
onToolChange: ask
rules:
  - {match: "delete_*", action: deny}
  - {match: "admin_*", action: deny, hide: true}
  - {match: run_sql, when: {query: {matches: "(?i)\\bdrop\\b"}}, action: deny}
  - {match: fetch, when: {url: {host: ["*.example.com"]}}, action: allow}
  - {match: send_email, action: ask}
  - {match: write_file, when: {path: {under: ["${project}"]}}, action: allow}
  - {match: "*", when: {"**": {holds: [credentials]}}, action: deny}
  - {match: echo, when: {text: {matches: "^rm "}}, action: deny}
  - {match: read_file, when: {path: {under: ["${project}"]}}, action: allow}
  - {match: [echo, get_large, put_large], action: allow}
