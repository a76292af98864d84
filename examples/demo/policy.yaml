version: 1
default: deny
redactResults: [credentials]
rules:
  - name: work-in-project
    match: [read_file, write_file]
    when:
      path: {under: ["${project}"]}
    action: allow
  - name: stay-in-project
    match: "*"
    action: deny
    reason: Files outside the project are off limits.
