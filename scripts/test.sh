#!/bin/sh
# Runs `go test` with the given arguments, and then lists the tests that lacked a real component.
set -u
log=$(mktemp) || exit 2
trap 'rm -f "$log"' EXIT

# Only -v shows why a test was skipped. Of that output, just the packages' lines are shown as they come.
{ "${GO:-go}" test -v -timeout 30m "$@" 2>&1; echo "go test: exit status $?"; } |
	tee "$log" | grep --line-buffered -E '^(ok|FAIL)[[:space:]]'

if ! tail -n 1 "$log" | grep -q 'exit status 0$'; then
	awk '
		/^=== (RUN|CONT|NAME|PAUSE)/ { test = $3; next }
		/^ *--- FAIL/ { printf "%s\n%s", $0, output[$3]; next }
		/^ *--- (PASS|SKIP)/ { next }
		/^(ok|FAIL)[[:space:]]/ { split("", output); test = ""; next }
		/^[[:space:]]/ && test != "" { output[test] = output[test] $0 "\n"; next }
		!/^(PASS|\?)/ { test = ""; print }
	' "$log"
	exit 1
fi

awk '
	/^=== (RUN|CONT|NAME)/ { test = $3 }
	/left out: / { sub(/.*left out: /, ""); if (!count++) print "\nLeft out:"; print "  " test " " $0 }
' "$log"
echo "$(grep -c '^ *--- PASS' "$log") passed, 0 failed, $(grep -c '^ *--- SKIP' "$log") skipped"
