version: "2"
run:
  build-tags: [eval, faults, upgrade]
linters:
  default: standard
  enable: [copyloopvar, durationcheck, nilnesserr]
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
