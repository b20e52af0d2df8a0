version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - gocritic
    - gocyclo
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      # Messages for people: there is nowhere to report that stderr failed.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    exhaustive:
      default-signifies-exhaustive: true
    gocyclo:
      min-complexity: 22
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        stages:
          files: ["**/compare/*.go", "**/modes/*.go", "**/history/*.go", "**/mapop/*.go", "**/keygen/*.go", "!$test"]
          deny:
            - {pkg: github.com/rowdelta/rowdelta/drivers, desc: stages know no database}
            - {pkg: database/sql, desc: stages know no database}
        row:
          files: ["**/row/*.go", "!$test"]
          deny:
            - {pkg: github.com/rowdelta/rowdelta, desc: row imports nothing of ours}
        temporal:
          files: ["!**/cluster/*.go"]
          deny:
            - {pkg: go.temporal.io, desc: only cluster imports Temporal}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
