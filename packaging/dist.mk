PREFIX    ?= /usr/local
PLATFORMS ?= darwin/arm64 linux/amd64 linux/arm64 windows/amd64

.PHONY: dist install check-install check-dist

dist: build
	GO='$(GO)' VERSION='$(VERSION)' LDFLAGS='$(LDFLAGS)' packaging/dist.sh bin/e2elit $(PLATFORMS)

# The folder is passed in a variable, so that any character in it stays text. Some shells do not expand a leading ~.
EXPANDED_PREFIX = $(if $(filter ~ ~/%,$(firstword $(PREFIX))),$(HOME)$(patsubst ~%,%,$(PREFIX)),$(PREFIX))
install: export INSTALL_ROOT = $(DESTDIR)$(EXPANDED_PREFIX)
install: build
	GO='$(GO)' packaging/stage.sh bin/e2elit bin/e2elit "$$INSTALL_ROOT"

check-install:
	packaging/check-install.sh

check-dist:
	packaging/check-dist.sh $(PLATFORMS)
