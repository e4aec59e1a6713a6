GO      ?= go
SHARED  ?= ../shared
CACHE   := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/e2elit
VERSION ?= $(shell packaging/version.sh)
COMMIT  ?= $(shell git rev-parse HEAD 2>/dev/null)
LDFLAGS := -X main.version=$(VERSION) -X main.commit=$(COMMIT)
PYTHON_SOURCE := internal/config/pyconfig/python cmd/e2elit/e2elit-lit.py

.PHONY: build demo test lint conformance bench docs clean

build:
	CGO_ENABLED=0 $(GO) build -trimpath -ldflags '$(LDFLAGS)' -o bin/e2elit ./cmd/e2elit
	cp cmd/e2elit/e2elit-lit.py bin/

demo: build
	scripts/demo.sh bin/e2elit $(ARGS)

test:
	$(GO) run ./internal/testkit/runtests $(TESTFLAGS) ./...

# scripts/tools.sh installs the linters.
lint: export PATH := $(CACHE)/tools/bin:$(PATH)
# A cache shared with another checkout would report that checkout's files, even after it is deleted.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache
lint:
	for system in linux darwin windows; do GOOS=$$system $(GO) vet -tags conformance,pin ./... || exit; done
	golangci-lint run --build-tags conformance,pin ./...
	ruff check .
	ruff format --check .
	mypy $(PYTHON_SOURCE)

conformance: build
	GO='$(GO)' scripts/conformance.sh bin/e2elit '$(SHARED)'

bench: build
	$(GO) run ./internal/testkit/bench -e2elit bin/e2elit -toolchain "$$(scripts/toolchain.sh)" \
		-gpu-sdks "$$(scripts/gpu-sdks.sh)" $(ARGS)

docs:
	$(GO) test ./cmd/e2elit -run TestReferenceIsCurrent -update

clean:
	rm -rf bin dist

include packaging/dist.mk
