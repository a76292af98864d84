# goreleaser release --snapshot --clean
version: 2
project_name: seatbelt

builds:
  - main: ./cmd/seatbelt
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]

archives:
  - files: [LICENSE, README.md, CHANGELOG.md, SECURITY.md, docs]
    format_overrides:
      - {goos: windows, formats: [zip]}

nfpms:
  - formats: [deb]
    section: utils
    license: MIT
    maintainer: The seatbelt authors
    description: Judges every MCP tool call against a policy, and keeps a tamper-evident log.
    file_name_template: "{{ .ConventionalFileName }}"
    contents:
      - {src: cmd/seatbelt/completions/bash, dst: /usr/share/bash-completion/completions/seatbelt}
      - {src: cmd/seatbelt/completions/zsh, dst: /usr/share/zsh/vendor-completions/_seatbelt}
      - {src: cmd/seatbelt/completions/fish, dst: /usr/share/fish/vendor_completions.d/seatbelt.fish}
      - {src: LICENSE, dst: /usr/share/doc/seatbelt/copyright}
      - {src: docs, dst: /usr/share/doc/seatbelt/docs, type: tree}

checksum:
  name_template: checksums.txt

changelog:
  disable: true
