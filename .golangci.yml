version: "2"
run:
  build-tags: [interop]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, intrange, misspell, modernize, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: indent-error-flow
        - name: superfluous-else
        - name: receiver-naming
        - name: var-naming
        - name: context-as-argument
          arguments: [{allow-types-before: "*testing.T"}]
  exclusions:
    presets: [std-error-handling]
    rules:
      # Clients still use sampling, roots and logging, so the tests do.
      - {path: _test\.go, linters: [staticcheck], text: SA1019}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/seatbelt/seatbelt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
