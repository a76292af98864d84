# For crystaldba/postgres-mcp: look around and query freely, ask before a write,
# and never drop. A pattern is no SQL parser, and a SELECT can call a function
# that writes: also give the server a database role that can do no more than this.
version: 1
default: ask
redactResults: [credentials, pii]
onToolChange: ask
rules:
  - name: never-drop
    match: [execute_sql, explain_query] # which runs its query when asked to analyze
    when:
      sql: {matches: "(?i)\\b(drop|truncate)\\b"}
    action: deny
    reason: Destructive changes go through a migration.

  - name: plain-select
    match: [execute_sql, explain_query]
    when:
      sql:
        matches: "(?i)^\\s*(select|with)\\b[^;]*;?\\s*$" # one statement
        not: {matches: "(?i)\\b(insert|update|delete|merge|into|pg_(read|ls|terminate)\\w*|lo_\\w+|dblink\\w*)\\b"}
    action: allow

  - name: look-around
    match: [list_schemas, list_objects, get_object_details, get_top_queries, "analyze_*"]
    action: allow
