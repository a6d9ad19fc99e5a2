.PHONY: build demo test lint bench

BENCH ?= .

build:
	go build -o bin/awda ./cmd/awda

demo: build
	@scripts/setup postgres
	bin/awda demo

test:
	@scripts/setup postgres cc chromium
	CGO_ENABLED=1 go test -race -count=1 -timeout 30m ./...

lint:
	@scripts/golangci-lint run ./...
	@scripts/promtool check rules monitoring/alerts.yml
	@scripts/promtool test rules monitoring/alerts_test.yml
	go build ./...
	go vet ./...
	go test -count=1 ./internal/layering

# One package at a time and with durable commits, or the figures would mislead.
bench:
	@scripts/setup postgres
	AWDA_TEST_FSYNC=1 go test -p 1 -run '^$$' -bench '$(BENCH)' -benchmem -timeout 60m ./...
