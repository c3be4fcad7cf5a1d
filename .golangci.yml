version: "2"
run:
  timeout: 10m
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        licences:
          deny:
            - {pkg: github.com/hashicorp/terraform/, desc: it is under the BUSL}
            - {pkg: github.com/terraform-linters/, desc: its evaluator is under the BUSL}
        policy:
          files: ["**/policy/*.go", "**/policy/internal/**", "!$test"]
          deny:
            - {pkg: k8s.io/, desc: policy knows files and nothing of Kubernetes}
            - {pkg: sigs.k8s.io/, desc: policy knows files and nothing of Kubernetes}
        pod-side:
          files: ["**/inject/**", "**/cmd/tfgate-runner/**", "!$test"]
          deny:
            - {pkg: k8s.io/client-go, desc: injection is pure and the runner must stay small}
            - {pkg: sigs.k8s.io/controller-runtime, desc: injection is pure and the runner must stay small}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: _test\.go, linters: [misspell]} # tests hold users' typos
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/tfgate/tfgate]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
