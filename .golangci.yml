version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable:
    - copyloopvar
    - misspell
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
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
