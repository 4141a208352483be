.DEFAULT_GOAL := help
.PHONY: help build test race lint bench dist faults mutations release-data

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-13s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/workpile and bin/exec
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/workpile ./cmd/exec

test: ## Run the tests; set WORKPILE_TEST_SQLSERVER to run the T-SQL too
	go test ./...
	@[ -n "$$WORKPILE_TEST_SQLSERVER" ] || echo "WARNING: EVERY T-SQL TEST WAS SKIPPED, because WORKPILE_TEST_SQLSERVER is not set."
	@[ -n "$$WORKPILE_TEST_POSTGRES" ] && [ -n "$$WORKPILE_TEST_MYSQL" ] || echo "WARNING: THE TESTS OF POSTGRESQL OR MARIADB WERE SKIPPED, because WORKPILE_TEST_POSTGRES or WORKPILE_TEST_MYSQL is not set; see .ci/source-server."
	@[ -n "$$WORKPILE_TEST_WINE" ] || [ "$$OS" = Windows_NT ] || echo "WARNING: EVERY WINDOWS TEST WAS SKIPPED, because WORKPILE_TEST_WINE is not set; see .ci/wine."
	@for store in SFTP S3 AZBLOB; do printenv WORKPILE_TEST_$$store >/dev/null || echo "WARNING: EVERY $$store TEST WAS SKIPPED, because WORKPILE_TEST_$$store is not set; see .ci/stores."; done

# The detector makes sync.Pool drop what it is given, so allocations cannot be counted.
race: ## Run the tests of the worker, its pipelines and the catalog under the race detector; ONLY=PACKAGES picks some
	go test -race -timeout 30m -skip TestRowsAllocateNothing $(or $(ONLY),./executor/... ./catalog ./tests/conformance ./tests/piles)

lint: ## Run golangci-lint and go vet
	golangci-lint run
	go vet ./...

bench: ## Measure speed and memory beside peers; ONLY=NAME picks one measurement
	go run ./tests/bench $(ONLY)

faults: ## Inject over 1,000 faults and check every row; needs WORKPILE_TEST_SQLSERVER and .ci/stores; SEED=N repeats a run
	go test ./tests/faults -count=1 -timeout 90m -v -run 'TestFaults' -full -seed $(or $(SEED),0)
	go test ./tests/faults -count=1 -timeout 60m -v -run 'TestKilledEverySecond' -full -seed $(or $(SEED),0)
	go test ./tests/faults -count=1 -timeout 60m -v -run 'TestSyncFaults' -full -seed $(or $(SEED),0)
	go test ./tests/faults -count=1 -timeout 60m -v -run 'TestCutInbox' -full -seed $(or $(SEED),0)

mutations: ## Take out each safeguard in turn, and require the fault harness to notice
	go test ./tests/faults -count=1 -timeout 60m -v -run 'Test(Sync)?Mutations' -mutations -seed $(or $(SEED),0)

release-data: ## Store this release's catalogs and ledgers in tests/release; only until it ships
	go test ./tests/release -count=1 -run TestRecord -record first

dist: ## Write release archives and their checksums to dist/
	go run ./tests/dist
