version: "2"
run:
  timeout: 20m
formatters:
  enable:
    - gofumpt
linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - gocritic
    - misspell
    - revive
    - unconvert
    - usestdlibvars
  settings:
    errcheck:
      # Closing in a defer, after the outcome is known.
      exclude-functions:
        - (*database/sql.DB).Close
        - (*database/sql.Conn).Close
        - (*database/sql.Rows).Close
        - (*database/sql.Stmt).Close
        - (*github.com/go-dbsl/go-dbsl/memtable.Table).Close
    gocritic:
      enabled-checks:
        - nilValReturn
        - sloppyReassign
      disabled-checks:
        - argOrder # strings.Contains("+-*/", token) is meant
        - exitAfterDefer # examples end with log.Fatal
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allow-types-before: "*testing.T,testing.TB,*testing.B" }]
        - name: error-naming
        - name: error-return
        - name: error-strings
        - name: exported
        - name: flag-parameter
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: redefines-builtin-id
        - name: superfluous-else
        - name: unreachable-code
        - name: unused-parameter
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
