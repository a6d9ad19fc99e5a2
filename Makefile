.PHONY: build demo test test-race lint docs chaos chaos-short chaos-direct chaos-pgbouncer bench bench-parts fuzz dist listing

BENCH ?= .
FUZZTIME ?= 30s

build:
	go build -o bin/awda ./cmd/awda

demo: build
	@scripts/setup postgres
	bin/awda demo

# The slowest packages are named first, so that none of them is left to run alone at the end.
PACKAGES = ./workflow ./internal/web/console ./reconcile ./internal/sandbox/demo ./cmd/awda ./...

# Tests spend much of their time waiting, so two packages run for each core, and as many tests in each package.
AT_ONCE = $$((2 * $$(getconf _NPROCESSORS_ONLN)))

# The lint target runs go vet. GOGC trades memory for time, in the compiler and the linker as well as in the tests.
GO_TEST = GOGC=400 go test -count=1 -vet=off

test:
	@scripts/setup postgres chromium
	$(GO_TEST) -timeout 15m -p $(AT_ONCE) -parallel $(AT_ONCE) $(PACKAGES)

# By default the race detector sleeps for a second at the end of each package.
test-race:
	@scripts/setup postgres cc chromium
	CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 $(GO_TEST) -race -timeout 30m $(PACKAGES)

lint:
	@scripts/golangci-lint run ./...
	@scripts/promtool check rules monitoring/alerts.yml
	@scripts/promtool test rules monitoring/alerts_test.yml
	go build ./...
	go vet ./...
	scripts/deadcode
	cd bench && ../scripts/golangci-lint run ./... && go vet ./...

# Rewrites the tables of settings, metrics and routes in docs/reference from the code.
docs:
	@scripts/setup postgres
	go test -count=1 ./internal/app -run '^TestDocs' -update

# CHAOS takes flags, such as --seed=7 or --without=stop-check.
chaos:
	@scripts/setup postgres
	go run ./internal/sandbox/chaos $(CHAOS)

# Both runs spend most of their time waiting for the clock, so they run side by side. Each line says whose it is.
chaos-short:
	@scripts/setup postgres pgbouncer
	go build -o bin/chaos ./internal/sandbox/chaos
	$(MAKE) -j2 chaos-direct chaos-pgbouncer

chaos-direct chaos-pgbouncer:
	@out=$$(bin/chaos --carts=2000 --stores=8 --rate=40 $(if $(findstring pgbouncer,$@),--pgbouncer) 2>&1); status=$$?; \
		echo "$$out" | sed 's/^/$@: /'; exit $$status

bench:
	@scripts/setup postgres
	cd bench && go test -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 90m

# One package at a time and with durable commits, or the figures would mislead.
bench-parts:
	@scripts/setup postgres
	AWDA_TEST_FSYNC=1 go test -p 1 -run '^$$' -bench '$(BENCH)' -benchmem -timeout 60m ./...

fuzz:
	scripts/fuzz $(FUZZTIME)

dist:
	scripts/dist

# Writes the texts and pictures for Salla's app store into listing/.
listing:
	@scripts/setup postgres chromium
	go run ./internal/sandbox/listing
