GO ?= go
# The Go release that built the committed module. Another one gives other bytes.
WASM_GO := go1.26.8
WASM_BUILD = GOOS=wasip1 GOARCH=wasm GOFLAGS= GOTOOLCHAIN=$(WASM_GO) $(GO) build -buildmode=c-shared -trimpath -buildvcs=false -ldflags='-s -w -buildid='
FUZZTIME ?= 20s
ENGINES ?= postgres mongodb
# The engines on which test-cluster also repeats every whole-system test.
E2E_ENGINES ?= $(ENGINES)
PREFIX ?= /usr/local
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
DOCKER ?= docker
# 0 draws a seed.
SEED ?= 0
LENGTH ?= 5m
CHAOS = $(GO) test -count=1 -v -timeout 0 ./control/e2e/chaos $(TESTFLAGS) -chaos.seed $(SEED) -chaos.length $(LENGTH)

.PHONY: build run test test-pages test-cluster test-archive test-release test-client test-load test-steering chaos chaos-cures lint typecheck wasm check-wasm fuzz bench clean
.PHONY: demo install dist image check-dist check-monitoring check-vulns

build: ## Write bin/edgehop and bin/edgehop-edge
	CGO_ENABLED=0 $(GO) build -trimpath -buildvcs=auto -o bin/ ./control/cmd/edgehop ./edge/cmd/edgehop-edge
	@GO=$(GO) scripts/packaging/warn-old-go.sh

run: build ## Start a whole system in ./data
	@bin/edgehop serve

demo: build ## Start a control plane and three PoPs, with sample links and traffic
	CGO_ENABLED=0 $(GO) build -trimpath -o bin/ ./scripts/demo
	@bin/demo $(DEMOFLAGS)

install: build ## Copy both executables to PREFIX/bin
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/edgehop bin/edgehop-edge "$(DESTDIR)$(PREFIX)/bin"

dist: ## Write a release for PLATFORMS to dist/
	GO=$(GO) scripts/packaging/dist.sh $(PLATFORMS)
	@GO=$(GO) scripts/packaging/warn-old-go.sh

image check-dist: PLATFORMS = linux-$(shell $(GO) env GOARCH)

image: dist ## Build the container image localhost/edgehop; DOCKER may be podman or buildah
	$(DOCKER) build -f scripts/packaging/Dockerfile -t localhost/edgehop dist

check-dist: dist ## Unpack this machine's release, and run it; needs dpkg-deb and systemd-analyze
	EDGEHOP_TEST_DIST="$(CURDIR)/dist" $(GO) test -count=1 -run '^TestDist' ./control/e2e/process

check-monitoring: ## Test the alert rules and the dashboard's queries; needs promtool and jq
	scripts/check-monitoring.sh

# "go run" of a version ignores go.mod's toolchain, and govulncheck cannot read a newer Go than its own.
check-vulns: ## Look for known vulnerabilities in the dependencies and in Go; asks vuln.go.dev
	GOTOOLCHAIN=$(firstword $(shell $(GO) env GOVERSION)) $(GO) run golang.org/x/vuln/cmd/govulncheck@v1.10.0 $(VULNFLAGS) ./...

test: ## Run the tests; TESTFLAGS=-race adds the race detector
	$(GO) test $(TESTFLAGS) ./...

test-cluster: ## Run the tests that start real databases, NATS and S3 servers; see scripts/install-databases.sh
	for engine in $(ENGINES); do \
		case " $(E2E_ENGINES) " in *" $$engine "*) e2e=./control/e2e ;; *) e2e= ;; esac; \
		EDGEHOP_TEST_STORE=$$engine $(GO) test -count=1 -p 1 -timeout 20m $(TESTFLAGS) \
			./control/internal/store/$$engine... ./control/internal/backup $$e2e ./control/e2e/failover || exit; \
	done
	EDGEHOP_TEST_S3=1 $(GO) test -count=1 $(TESTFLAGS) -run '^TestS3' ./control/e2e/process

test-pages: ## Open every page of the dashboard in Chromium, and check its accessibility, its escaping and who may see it
	EDGEHOP_TEST_PAGES=1 $(GO) test -count=1 $(TESTFLAGS) ./control/e2e/browser

test-archive: ## Compare reports on a million clicks with DuckDB's answers, as SEED chooses; see scripts/install-databases.sh
	EDGEHOP_TEST_DUCKDB=1 EDGEHOP_TEST_SEED=$(SEED) $(GO) test -count=1 $(TESTFLAGS) ./control/internal/clicks/judge

test-release: ## Run the last release's PoP and command line against this control plane; needs its commit in git
	EDGEHOP_TEST_RELEASE=1 $(GO) test -count=1 $(TESTFLAGS) -run '^TestReleased' ./control/e2e/process

test-client: ## Generate a client from /openapi.json with oapi-codegen, and run a link's whole life through it
	EDGEHOP_TEST_CLIENT=1 $(GO) test -count=1 $(TESTFLAGS) -run '^TestAGeneratedClient' ./control/e2e/process

test-load: ## Hold the built server to 700 MB under the heaviest requests that the limits allow; needs Linux
	CGO_ENABLED=0 EDGEHOP_TEST_LOAD=1 $(GO) test -count=1 -v -timeout 30m $(TESTFLAGS) ./control/e2e/load

test-steering: ## Put three PoPs behind Unbound in network namespaces, and kill and cut them off; needs Linux, iproute2 and unbound
	EDGEHOP_TEST_STEERING=1 $(GO) test -count=1 -v $(TESTFLAGS) ./control/e2e/regions

chaos: test-steering ## Check the promises under the faults that SEED chooses, for at least LENGTH; needs Linux
	$(CHAOS) -run TestThePromisesHoldUnderFaults

chaos-cures: ## Take out each race's cure, or only CURE, and require the checker to notice within LENGTH
	$(CHAOS) -run 'TestTheCheckerNoticesEachMissingCure/($(CURE))'

# The linter cannot read a newer Go than its own.
lint: export GOTOOLCHAIN = local
lint: ## Lint all code, the wasm guest too
	golangci-lint run ./...
	GOOS=wasip1 GOARCH=wasm golangci-lint run ./wasm/module/ ./wasm/abi/

typecheck: ## Compile for Linux, macOS and wasm
	$(GO) build ./...
	GOOS=darwin GOARCH=arm64 $(GO) vet ./shared/... ./edge/internal/server/
	$(WASM_BUILD) -o /dev/null ./wasm/guest
	$(WASM_BUILD) -o /dev/null ./wasm/examples/utm

wasm: ## Rebuild the committed module
	$(WASM_BUILD) -o wasm/redirect.wasm ./wasm/guest

check-wasm: ## Fail unless the committed module is what its source builds
	$(WASM_BUILD) -o bin/redirect.wasm ./wasm/guest
	@cmp bin/redirect.wasm wasm/redirect.wasm || { echo 'wasm/redirect.wasm is out of date: run "make wasm"'; exit 1; }

fuzz: ## Run every fuzz target for FUZZTIME
	scripts/fuzz.sh $(FUZZTIME)

bin/utm.wasm: $(wildcard wasm/*/*.go wasm/examples/utm/*.go) ## Build the example module
	GOOS=wasip1 GOARCH=wasm $(GO) build -buildmode=c-shared -o $@ ./wasm/examples/utm

bench: build bin/utm.wasm ## Measure beside nginx; needs Linux, two cores, nginx, wrk and SeaweedFS
	CGO_ENABLED=0 $(GO) build -trimpath -o bin/ ./control/e2e/benchfill
	$(GO) run ./scripts/bench $(BENCHFLAGS)

clean:
	rm -rf bin dist
