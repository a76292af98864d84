# Start the evaluator with:
#   opa run --server --skip-version-check --addr 127.0.0.1:8181 examples/opa/fleet.rego
version: 1
evaluator: opa
baseUrl: http://127.0.0.1:8181/v1/data/fleet/verdict
failMode: fail_closed
redactResults: [credentials]
context:
  team: support
tools:
  search_docs: {failMode: fail_open} # harmless, so it outlives an outage
rules:
  # Local rules come first, and what they deny is never sent.
  - {name: no-deletes, match: "delete_*", action: deny}
