#!/bin/sh
# Installs e2elit outside the checkout, by make, from an archive and by `go install`,
# and runs a real SYCL suite with each.
# It needs the toolchain of scripts/toolchain.sh, man, and Debian's bash-completion.
set -eu
cd "$(dirname "$0")/.."
packaging=$PWD/packaging
module=$(go list -m)
toolchain=$(scripts/toolchain.sh)
go mod download
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 2' INT TERM HUP

# expect TEXT COMMAND... requires that the command succeeds and prints the text.
expect() {
	text=$1
	shift
	if ! output=$("$@" 2>&1) || ! printf '%s\n' "$output" | grep -qF -e "$text"; then
		printf '%s\n%s: expected success and "%s"\n' "$output" "$*" "$text" >&2
		exit 1
	fi
}

# go_install REVISION gets the module from the snapshot, and its libraries from those already downloaded.
go_install() {
	downloads=$(go env GOMODCACHE)/cache/download
	GOBIN="$work/go-$1" GOMODCACHE="$work/modules" GOFLAGS='-trimpath -modcacherw' CGO_ENABLED=0 \
		GOPRIVATE="$module" GOPROXY="file://$downloads" GOSUMDB=off GIT_ALLOW_PROTOCOL=file \
		GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$work/source.insteadOf" GIT_CONFIG_VALUE_0="https://$module" \
		go install "$module/cmd/e2elit@$1" 2>"$work/log" || { cat "$work/log" >&2 && exit 1; }
}

# runs_a_suite PROGRAM starts a new suite. The runs share only the answers of the compiler's probes.
runs_a_suite() (
	cd "$(mktemp -d "$work/user.XXXXXX")"
	export XDG_CACHE_HOME="$work/cache" PATH="$PATH:$toolchain/bin"
	expect "e2elit $version (commit $commit)" "$1" --version
	expect 'Wrote' "$1" init suite
	expect 'Passed: 1' "$1" --param "dpcpp_compiler=$toolchain/bin/icpx" suite
	echo "ok: ${1#"$work"/} runs a SYCL suite"
)

packaging/snapshot.sh "$work/source"
cd "$work/source"
version=$(packaging/version.sh)
commit=$(git rev-parse HEAD | cut -c 1-12)
make -s install DESTDIR="$work/staged" PREFIX="/opt/it's here"
make -s dist PLATFORMS=linux/amd64 >/dev/null
tar -x -f dist/*.tar.gz -C "$work"
go_install main
cd "$work"
rm -rf source modules

prefix="$work/staged/opt/it's here"
runs_a_suite "$prefix/bin/e2elit"
runs_a_suite "$work/go-main/e2elit"
runs_a_suite "$work/e2elit-$version-linux-amd64/bin/e2elit"

expect 'Wrote' "$prefix/bin/e2elit" init --profile shtest plain
expect 'Passed: 1' python3 "$prefix/bin/e2elit-lit.py" plain
expect '--archive-out FILE' man -M "$prefix/share/man" e2elit
python3 "$packaging/check_completion.py" "$prefix"
echo 'ok: the launcher, the manual page and completion in bash'
