version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - lll
    - makezero
    - misspell
    - nilerr
    - nilnesserr
    - noctx
    - nolintlint
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    errcheck:
      # Closing these cannot lose a write, and printing has nowhere to report to.
      exclude-functions:
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (net.Conn).Close
        - (net.Listener).Close
        - (*github.com/jackc/pgx/v5.Conn).Close
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    govet:
      enable:
        - nilness
        - unusedwrite
    lll:
      line-length: 140
      tab-width: 1
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(.*\)$'
      # A setting's name, default and help are one struct tag, and Go cannot break a tag across lines.
      - linters: [lll]
        source: '`env:"AWDA_'

formatters:
  enable:
    - gofumpt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/awda/awda

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
