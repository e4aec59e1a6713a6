#!/bin/sh
# Usage: dist.sh HOST_PROGRAM SYSTEM/ARCHITECTURE...
# Replaces dist/ with an archive for each platform, and their checksums. `make dist` sets VERSION and LDFLAGS.
set -eu
host=$1
shift
go=${GO:-go}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 2' INT TERM HUP

time=${SOURCE_DATE_EPOCH:-$(git log -1 --no-show-signature --format=%ct)} || {
	echo 'Outside a git checkout, set SOURCE_DATE_EPOCH to the time that the archived files are to have.' >&2
	exit 2
}

mkdir "$work/trees"
for platform; do (
	# Each setting that shapes the program is fixed here, whatever the builder's own are.
	export GOOS="${platform%/*}" GOARCH="${platform#*/}" GOAMD64=v1 GOARM64=v8.0
	export CGO_ENABLED=0 GOFLAGS=-buildvcs=false GOWORK=off
	program=$work/e2elit$("$go" env GOEXE)
	echo "Building for $platform"
	"$go" build -trimpath -ldflags "-s -w $LDFLAGS" -o "$program" ./cmd/e2elit
	packaging/stage.sh "$program" "$host" "$work/trees/e2elit-$VERSION-$GOOS-$GOARCH"
) done

"$go" run -trimpath ./packaging/pack "$time" "$work/dist" "$work"/trees/*
rm -rf dist
mv "$work/dist" dist
cat dist/SHA256SUMS
