version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, forbidigo, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    depguard:
      rules:
        nats:
          files: ["!**/streams/**", "!$test"]
          deny:
            - { pkg: github.com/nats-io, desc: only streams speaks to NATS }
        provider-sdks:
          files: ["!**/internal/agents/model/provider/**", "!**/internal/agents/mcp/**", "!$test"]
          deny:
            - { pkg: github.com/anthropics, desc: only agentworker links the SDKs }
            - { pkg: github.com/openai, desc: only agentworker links the SDKs }
            - { pkg: github.com/aws, desc: only agentworker links the SDKs }
            - { pkg: github.com/modelcontextprotocol, desc: only agentworker links the SDKs }
        pure:
          files:
            - "${base-path}/{agent,bus,canon,fixed,projector}/*.go"
            - "${base-path}/internal/{errkind,instrument,spell,tape,agents/render}/*.go"
            - "${base-path}/internal/sim/**"
            - "!$test"
          deny:
            - { pkg: os, desc: a pure package does no I/O }
            - { pkg: net, desc: a pure package does no I/O }
            - { pkg: log, desc: a pure package does no I/O }
            - { pkg: syscall, desc: a pure package does no I/O }
            - { pkg: math/rand, desc: a pure package draws only from a recorded seed }
            - { pkg: crypto/rand, desc: a pure package draws only from a recorded seed }
            - { pkg: github.com/windhover-sim/windhover/streams, desc: a pure package does no I/O }
            - { pkg: github.com/windhover-sim/windhover/internal/store, desc: a pure package does no I/O }
        projector:
          files: ["${base-path}/projector/*.go", "!$test"]
          list-mode: lax
          allow: # to read the symbols and the plans on a bus
            - github.com/windhover-sim/windhover/internal/instrument
            - github.com/windhover-sim/windhover/internal/sim/lang
          deny:
            - { pkg: github.com/windhover-sim/windhover/internal, desc: a blotter comes from the bus alone }
    forbidigo:
      analyze-types: true
      forbid:
        - { pattern: '^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker|Local)$', msg: a pure package has no clock }
        - { pattern: '^math\.(Exp|Exp2|Expm1|Log|Log2|Log10|Log1p|Pow|Erf|Erfc|FMA)$', msg: differs between processors; use fixed }
        - { pattern: '^maps\.(All|Keys|Values)$', msg: map order differs between runs }
        - { pattern: '^fmt\.Print', msg: a pure package does no I/O }
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: '^(agent|bus|canon|fixed|projector|internal/(errkind|instrument|spell|tape|agents/render|sim(/.+)?))/[^/]+$'
      - linters: [forbidigo]
        path: _test\.go$

formatters:
  enable: [gofmt]
