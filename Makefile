# Bare `make` lists the targets.
.DEFAULT_GOAL := help
.PHONY: help build run test test-python test-race lint eval bench deps model

# The evaluation sets and samples, for `make eval` and `make bench`.
export CAIRN_SHARED ?= $(abspath ../shared)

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

test-race: deps model ## Run the Go tests under the race detector
	go test -race -timeout 60m work

lint: ## Run gofmt, go vet, golangci-lint and ruff, and build for each target platform
	scripts/lint.sh

eval: deps model ## Score a fresh server on the evaluation sets; SETS picks some
	scripts/eval.sh $(SETS)

bench: deps model ## Measure the speed and memory targets beside their peers; BENCH picks some
	go test -run '^$$' -bench '$(or $(BENCH),Target)' -benchtime 1x -p 1 -tags eval -timeout 3h work

deps:
	@scripts/install-deps.sh

model: build
	@bin/cairn fetch >/dev/null
