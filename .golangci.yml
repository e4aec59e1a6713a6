version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - gocognit
    - lll
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    gocognit:
      min-complexity: 25
    lll:
      line-length: 120
      tab-width: 4
    errcheck:
      # Messages to the user have nowhere else to go; reports check the error of their final flush.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
formatters:
  enable:
    - gofmt
