# Bare `make` lists the targets.
.DEFAULT_GOAL := help
.PHONY: help build run test test-python test-typescript test-browser test-race test-upgrade faults lint generate generate-check vulncheck api-check dist eval bench deps model

# The evaluation sets and samples, for `make eval` and `make bench`.
export CAIRN_SHARED ?= $(abspath ../shared)

# The released commit, whose API and stored data every later commit must keep working.
BASE ?= 7c60844

help: ## List the targets
	@awk -F':.*## ' '/^[a-z-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/cairn
	go build -o bin/cairn ./cmd/cairn

run: deps build ## Install what is missing, start Cairn and run the demo; ARGS adds flags
	bin/cairn up --demo $(ARGS)

test: deps model ## Install what is missing and run the Go tests
	go test -timeout 40m work

test-python: deps model ## Lint, type-check and test the Python client against a real server
	clients/python/check.sh $(abspath bin/cairn)

test-typescript: deps model ## Lint, type-check, test and pack the TypeScript client
	clients/typescript/check.sh bin/cairn

test-browser: deps model ## Run ESLint, and drive the dashboard in Chromium, which is installed if missing
	scripts/test-browser.sh bin/cairn

test-race: deps model ## Run the Go tests under the race detector
	go test -race -timeout 60m work

test-upgrade: deps model ## Open what the release wrote; BASE picks another commit
	CAIRN_UPGRADE_FROM=$(BASE) go test -tags upgrade -count 1 -timeout 30m ./e2e/upgrade

faults: deps model ## Check the guarantees on a cluster under faults; SEED, SEEDS and EVENTS set the run
	@scripts/install-fault-deps.sh
	CAIRN_UPGRADE_FROM=$(BASE) go test -tags faults -count 1 -v -timeout 6h ./faults -seed $(or $(SEED),1) -seeds $(or $(SEEDS),1) -events $(or $(EVENTS),1000)

lint: ## Run gofmt, go vet, golangci-lint and ruff, and build for each target platform
	scripts/lint.sh

generate: bin/openapi.json ## Rewrite the generated files: the clients' types, Python's blocking client, event schemas, references
	go run ./internal/generate -openapi bin/openapi.json
	clients/typescript/generate.sh bin/openapi.json

generate-check: bin/openapi.json ## Fail if a generated file is out of date
	go run ./internal/generate -openapi bin/openapi.json -check
	clients/typescript/generate.sh bin/openapi.json -check

bin/openapi.json: deps model
	@scripts/openapi.sh bin/cairn >$@

vulncheck: ## Run govulncheck, if its database can be reached
	scripts/vulncheck.sh

api-check: deps model ## Compare the Go API and the OpenAPI document with the release; BASE picks another commit
	scripts/api-check.sh $(BASE)

dist: ## Build release archives into dist/
	scripts/dist.sh

eval: deps model ## Score a fresh server on the evaluation sets; SETS picks some
	scripts/eval.sh $(SETS)

bench: deps model ## Measure the speed and memory targets beside their peers; BENCH picks some
	go test -run '^$$' -bench '$(or $(BENCH),Target)' -benchtime 1x -p 1 -tags eval -timeout 3h work

deps:
	@scripts/install-deps.sh

model: build
	@bin/cairn fetch >/dev/null
