#!/bin/sh
# Writes the larger inputs of docs/performance.md into the current folder.
set -eu
policy=$(dirname "$0")/policy.yaml

# 990 more rules ahead of the ten, on the very tools that are called.
awk '{ print } /^rules:/ {
	for (i = 0; i < 198; i++) {
		printf "  - {match: tool_%d, action: deny}\n", i
		printf "  - {match: echo, when: {text: {equals: word%d}}, action: deny}\n", i
		printf "  - {match: echo, when: {text: {matches: \"^drop%d\\\\b\"}}, action: deny}\n", i
		printf "  - {match: read_file, when: {path: {under: /srv/data%d}}, action: deny}\n", i
		printf "  - {match: read_file, when: {path: {glob: \"**/*.key%d\"}}, action: deny}\n", i
	}
}' "$policy" >rules.yaml

{ cat "$policy"; printf 'evaluator: opa\nbaseUrl: ${BENCH_EVALUATOR}\n'; } >opa.yaml

# 20 servers with 100 tools each.
{
	cat "$policy"
	printf 'servers:\n  - {name: s0, command: "${BENCH}", args: [serve, --spare=96]}\n'
	for i in $(seq 19); do
		printf '  - {name: s%d, command: "${BENCH}", args: [serve, --spare=100, --prefix=s%d_]}\n' "$i" "$i"
	done
} >gateway.yaml

# A million calls: reads, writes, fetches and issues in turn.
awk 'BEGIN {
	for (i = 0; i < 250000; i++) {
		printf "{\"server\":\"files\",\"tool\":\"read_file\",\"arguments\":{\"path\":\"src/pkg%d/file%d.go\"},\"annotations\":{\"readOnlyHint\":true}}\n", i % 50, i % 97
		printf "{\"server\":\"files\",\"tool\":\"write_file\",\"arguments\":{\"path\":\"out/%d.txt\",\"content\":\"line %d of some text\\n\"}}\n", i % 313, i
		printf "{\"server\":\"web\",\"tool\":\"fetch\",\"arguments\":{\"url\":\"https://docs.example.com/page/%d\"}}\n", i
		printf "{\"server\":\"tracker\",\"tool\":\"create_issue\",\"arguments\":{\"repo\":\"boat\",\"title\":\"Bug %d\",\"body\":\"The rope is wet.\"}}\n", i
	}
}' >calls.jsonl
