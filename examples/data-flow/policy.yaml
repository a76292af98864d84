# A web page can talk an agent into sending private data somewhere. That takes
# three steps: reading untrusted content, reading private data, and a call that
# reaches the outside. This policy stops the third once the first two have
# happened, across servers that one client started: "browser" (@playwright/mcp),
# "db" (crystaldba/postgres-mcp) and "github" (github/github-mcp-server).
version: 1
default: ask
redactResults: [credentials]
onToolChange: ask
rules:
  # A URL or a search can carry data out as well as a post can.
  - name: no-leak
    server: [browser, github]
    match: "*"
    after: [untrusted, private]
    action: deny
    reason: The agent has read untrusted content and private data. Restart the client to go online again.

  - {name: read-the-web, server: browser, match: [browser_navigate, browser_snapshot, browser_click], action: allow, mark: untrusted}
  - {name: read-github, server: github, match: ["get_*", "list_*", "search_*", "*_read"], action: allow, mark: untrusted}
  - {name: comment, server: github, match: add_issue_comment, action: allow, limit: {calls: 2, per: 1m}}
  # What is approved by hand leaves its mark too.
  - {name: other-online, server: [browser, github], match: "*", action: ask, mark: untrusted}
  - {name: read-customers, server: db, match: "*", action: allow, mark: private}
