# For github/github-mcp-server: read anything, write only to your own
# organisation, and never straight to its main branch. Replace example-org.
version: 1
default: ask
redactResults: [credentials]
onToolChange: ask
rules:
  - name: no-credentials
    match: "*"
    when:
      "**": {holds: [credentials]}
    action: deny
    reason: A credential must not be posted to GitHub.
  - {name: no-deleting-repositories, match: delete_repository, action: deny, hide: true}

  - name: reads
    match: ["get_*", "list_*", "search_*", "*_read", "*_get", "*_list"]
    action: allow

  - name: protect-main
    match: [create_or_update_file, push_files, delete_file]
    when:
      branch: {oneOf: [main, master, refs/heads/main, refs/heads/master]}
    action: deny
    reason: Push to a branch and open a pull request.
  # A workflow runs with the repository's secrets.
  - name: workflow-file
    match: [create_or_update_file, delete_file]
    when:
      path: {matches: "\\.github/"}
    action: ask
  - name: workflow-files
    match: push_files
    when:
      files[*].path: {matches: "\\.github/"}
    action: ask

  - name: own-organisation
    match: [create_branch, create_or_update_file, push_files, create_pull_request, update_pull_request, issue_write, add_issue_comment]
    when:
      owner: {equals: example-org}
    action: allow
    limit: {calls: 60, per: 1h}
