# Seatbelt's starter policy. An edit takes effect within a second.
#   seatbelt check       finds mistakes in it
#   seatbelt simulate    shows what it would do to recorded calls
version: 1

# The verdict on a tool call that no rule applies to. From lax to strict:
#   allow  forward the call        ask   wait for a person to approve it
#   warn   forward with a warning  deny  refuse it
default: ask

# Replace keys, tokens and passwords in what servers return, so that the model
# never sees them. Add pii for emails, cards, SSNs and phone numbers.
redactResults: [credentials]

# Ask before using a tool that has changed, or appeared, since its server was first seen.
onToolChange: ask

# The first rule that applies wins, so exceptions go above broad rules.
rules:
  - name: keep-keys-private
    match: "*"              # a tool's name, or a list; * and ? are wildcards, and need quotes
    kind: [tool, resource]  # tool (the default), resource or prompt
    when:                   # conditions on the arguments; all must hold
      "**":                 # every string in them; or one of them: path, options.force, files[*].path
        under: ["~/.ssh", "~/.gnupg", "~/.aws", "~/.azure", "~/.config/gcloud", "~/.config/gh", "~/.kube",
                "~/.docker/config.json", "~/.netrc", "~/.npmrc", "~/.pypirc", "~/.git-credentials"]
    action: deny
    reason: Keys and saved logins stay private.

  - name: credential-in-arguments
    match: "*"
    when:
      # The other operators: equals, oneOf, matches, glob, under, host, min, max, exists, not.
      "**": {holds: [credentials]}
    action: ask
    reason: This call would hand a credential to the server.

  # Your own rules go here. For example:
  #
  # - name: write-in-project
  #   server: filesystem    # the server's label; absent: any server
  #   match: [write_file, edit_file]
  #   when:
  #     path: {under: "${project}", not: {glob: "**/.env*"}}
  #   action: allow
  #
  # - {match: "admin_*", action: deny, hide: true}
  # - {match: send_email, action: allow, limit: {calls: 5, per: 1h}}

  - name: read-only-tools
    match: "*"
    hints: {readOnly: true} # what the tool says of itself: readOnly, destructive, openWorld
    action: allow

  - name: reads
    match: ["read_*", "get_*", "list_*", "search_*"]
    action: allow
