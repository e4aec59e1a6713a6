#!/bin/sh
# conformance.sh E2ELIT KITS: compares e2elit with upstream's SYCL runner, and with the real lit.
set -eu
runner=$1
E2ELIT_SHARED=$(cd "$2" && pwd)
export E2ELIT_SHARED
kits=$E2ELIT_SHARED/conformance
toolchain=$("${0%/*}/toolchain.sh")
litdiff() {
	PATH=$PATH:$toolchain/bin:$toolchain/libexec/llvm \
		"$kits/lit/litdiff" --lit "$toolchain/bin/lit" --runner "$runner" "$@"
}

"$kits/sycl/check" -- "$runner"

set --
for suite in "$kits"/lit/suites/*; do
	[ "${suite##*/}" = quirks ] || set -- "$@" "$suite"
done
litdiff "$@"

# Each of these differences has a row in docs/reference/differences.md.
deliberate='bare-env cat-newlines echo-glob glob-half-quoted marker'
deliberate=$deliberate' readfile-same-line rm-directory rm-follows-link to-stderr'
found=$(litdiff "$kits/lit/suites/quirks" | sed -n 's/^DIFF quirks: //p' |
	sed 's/^quirks :: //; s/\.test$//' | LC_ALL=C sort | xargs)
[ "$found" = "$deliberate" ] || {
	echo "The quirks that differ are: $found" >&2
	exit 1
}
echo "quirks: only the deliberate differences"

# lit's own test inputs, from Debian's llvm-19-tools.
inputs=/usr/lib/llvm-19/build/utils/lit/tests/Inputs
if [ -d "$inputs" ] || [ -n "${CI:-}" ]; then
	set --
	for suite in "$inputs"/*/; do
		case $(basename "$suite") in
		max-time | shtest-timeout | googletest-timeout) ;; # they end only under a time limit
		testrunner-custom-parsers) ;;
		*) set -- "$@" "$suite" ;;
		esac
	done
	litdiff "$@"
	litdiff "$inputs/max-time" "$inputs/shtest-timeout" -- --timeout 3 --param external=0
	for filter in QuickSubTest InfiniteLoopSubTest; do
		litdiff "$inputs/googletest-timeout" -- --timeout 3 --param gtest_filter=$filter
	done
	litdiff "$inputs/googletest-no-sharding" -- --no-gtest-sharding
	# lit itself fails on this one, because it cannot pickle a class that lit.cfg defines.
	litdiff "$inputs/testrunner-custom-parsers" | grep 'verdict: lit absent, runner PASS'
else
	echo "Left out: lit's own test inputs, which need Debian's llvm-19-tools"
fi

"${GO:-go}" test -tags conformance -run Conformance ./cmd/e2elit
