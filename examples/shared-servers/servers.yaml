# Servers defined once, for every client:
#
#   seatbelt install --from servers.yaml
#
# Each client gets an entry that runs "seatbelt wrap --policy servers.yaml --server NAME",
# so this file is also the whole policy for these servers. Run the command again
# after you add or remove one.
version: 1
default: ask
redactResults: [credentials]

servers:
  - name: notes
    command: npx
    args: ["-y", "@modelcontextprotocol/server-filesystem", "${HOME}/notes"]
  - name: memory
    command: npx
    args: ["-y", "@modelcontextprotocol/server-memory"]
    env:
      MEMORY_FILE_PATH: ${HOME}/notes/memory.jsonl

rules:
  - name: reads
    match: "*"
    hints: {readOnly: true}
    action: allow
  - name: write-notes
    server: notes
    match: [write_file, edit_file]
    when:
      path: {under: ["~/notes"], glob: "**/*.md"}
    action: allow
  - name: never-forget
    server: memory
    match: "delete_*"
    action: deny
    reason: Memories are deleted by hand.
