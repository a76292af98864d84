# For @modelcontextprotocol/server-filesystem: work freely in the project, ask
# before going outside it, and never touch keys.
version: 1
default: ask
redactResults: [credentials]
onToolChange: ask
rules:
  - name: keep-keys-private
    match: "*"
    when:
      "**": {under: ["~/.ssh", "~/.gnupg", "~/.aws"]}
    action: deny
    reason: Keys stay private.

  # Git runs what is written to its hooks and its config.
  - name: git-internals
    match: [write_file, edit_file]
    when:
      path: {glob: "**/.git/**"}
    action: deny
    reason: Use git itself to change a repository.
  - name: env-files
    match: [write_file, edit_file]
    when:
      path: {glob: "**/.env*"}
    action: ask
    reason: This file may hold credentials.

  - name: work-in-project
    match: [read_file, read_text_file, read_media_file, write_file, edit_file, create_directory,
            list_directory, list_directory_with_sizes, directory_tree, search_files, get_file_info]
    when:
      path: {under: "${project}"}
    action: allow
  - name: read-many-in-project
    match: read_multiple_files
    when:
      paths: {under: "${project}"}
    action: allow
  - name: move-in-project
    match: move_file
    when:
      source: {under: "${project}", not: {glob: ["**/.git", "**/.git/**", "**/.env*"]}}
      destination: {under: "${project}", not: {glob: ["**/.git", "**/.git/**", "**/.env*"]}}
    action: allow
  - {match: list_allowed_directories, action: allow}
