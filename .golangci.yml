version: "2"

run:
  go: "1.26" # go.mod's language version; the linter would take its toolchain for that

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - exhaustive
    - gocritic
    - gosec
    - intrange
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gosec:
      excludes:
        - G104 # errcheck does this
        - G115 # the binary formats convert integers by design, after checking lengths
        - G304 # paths come from the operator's flags
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
    rules:
      # Tests and benchmarks start the binaries, use seeded chance, and echo made-up secrets on purpose.
      - path: _test\.go|^scripts/
        linters: [gosec]
        text: "G(101|204|404|702|703|704|705)"
      # The linters do not know that go:wasmexport is a use, or that its addresses are the ABI.
      - path: ^wasm/module/|^wasm/abi/numbers_wasm\.go
        linters: [unused, gosec]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/edgehop/edgehop]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
