TOOLS := $(CURDIR)/.tools
PACKAGES := ./... ./services/e2e/...
TEST_FLAGS ?=

.PHONY: build demo tools test bench soak generate picture pgo lint dist up clean

# As the releases are built: it needs no C compiler.
build:
	CGO_ENABLED=0 go build -trimpath -pgo=deploy/crossfit.pgo -o bin/crossfit ./services/cmd/crossfit

demo: build
	bin/crossfit run thumbnail-local
	@bin/crossfit report -o bin/demo-report.html $$(bin/crossfit list --benchmark thumbnail-local --limit 1 --format csv | sed -n '2s/,.*//p')

tools:
	@bash .ci/install-tools

# One package at a time, because several of them measure real processes.
test: build tools
	CROSSFIT_CACHE=$(TOOLS)/cache go test -p 1 -timeout 45m $(TEST_FLAGS) $(PACKAGES)

bench: build tools
	CROSSFIT_CACHE=$(TOOLS)/cache go test -p 1 -timeout 2h -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x $(PACKAGES)

# The long fault test and the load soak. FAULTS, SEED and SOAK change their size.
soak: build tools
	CROSSFIT_CACHE=$(TOOLS)/cache CROSSFIT_TEST_FAULTS=$(or $(FAULTS),200) CROSSFIT_TEST_SEED=$(SEED) CROSSFIT_TEST_SOAK=$(or $(SOAK),1h) \
		go test -v -count 1 -timeout 0 -run 'UnderFaults|UnderLoad' ./services/e2e

generate:
	go generate ./...

# The README's picture, from the runs that the CrossFit paper published.
picture: tools
	@test -d "$(CROSSFIT_TEST_DATA)/crossfit" || { echo "Set CROSSFIT_TEST_DATA, as docs/architecture.md says." >&2; exit 1; }
	CROSSFIT_CACHE=$(TOOLS)/cache CROSSFIT_TEST_PICTURE=$(CURDIR)/docs/report.png go test -v -count 1 -run TestThePictureOfTheReport ./services/e2e

# The profile that tells the compiler what to inline. An old one only makes the program a few percent slower.
pgo: tools
	CROSSFIT_CACHE=$(TOOLS)/cache CROSSFIT_TEST_PROFILE=$(CURDIR)/deploy/crossfit.pgo go test -trimpath -run '^$$' -bench ImportStep -benchtime 20x ./services/correlator

# The linter's usual cache is shared between checkouts, and replays findings under another one's paths.
lint: tools
	go vet $(PACKAGES)
	GOLANGCI_LINT_CACHE=$(TOOLS)/lint-cache $(TOOLS)/bin/golangci-lint run $(PACKAGES)
	bash .ci/lint-functions

dist: build
	bash deploy/dist.sh

.env:
	umask 077 && bash deploy/compose/secrets.sh > $@

up: .env
	docker compose build
	docker compose up --detach --wait

clean:
	rm -rf bin dist
