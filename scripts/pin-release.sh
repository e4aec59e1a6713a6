#!/bin/sh
# Records what a release stores and accepts, in cmd/e2elit/testdata/released/COMMIT.
# cmd/e2elit/released_test.go describes that folder, and holds every later version to it.
#
# First make the folder, copy write.txtar and open.txtar from the previous release into it,
# and extend them with the files and keys that are new.
set -eu
[ $# = 2 ] || { echo "usage: $0 RELEASE-CHECKOUT RELEASED-PROGRAM" >&2; exit 2; }
checkout=$(cd "$1" && pwd)
repository=$(cd "$(dirname "$0")/.." && pwd)
commit=$(git -C "$checkout" rev-parse HEAD | cut -c1-7)
folder=$repository/cmd/e2elit/testdata/released/$commit

"$2" --version | grep -q "commit $commit" || { echo "$2 was not built from commit $commit" >&2; exit 2; }
[ -f "$folder/write.txtar" ] || { echo "Copy the previous release's *.txtar into $folder first." >&2; exit 2; }

# The stored files name this folder, so it is the same on every machine.
scratch=/tmp/e2elit-pin
mkdir $scratch
trap 'rm -rf $scratch' EXIT
mkdir $scratch/bin
cp "$2" $scratch/bin/e2elit
rm -rf "$folder/stored" "$folder/api"
cd "$repository"

go test -count=1 -tags pin ./cmd/e2elit -run '^TestPinRelease$' \
	-pin-folder "$folder" -pin-checkout "$checkout" -pin-scratch $scratch

go run ./internal/testkit/goapi "$checkout" "$folder/api"

# Hidden options are in no help text, so the release's source is compiled with a test that lists them.
cat >$scratch/print_test.go <<'END'
package main

import (
	"os"
	"strings"
	"testing"
)

func TestWriteOptions(t *testing.T) {
	if err := os.WriteFile(os.Getenv("OPTIONS_FILE"), []byte(strings.Join(listOptions(), "\n")+"\n"), 0o666); err != nil {
		t.Fatal(err)
	}
}
END
cat >$scratch/overlay.json <<END
{"Replace": {
	"cmd/e2elit/optionlist_test.go": "$repository/cmd/e2elit/optionlist_test.go",
	"cmd/e2elit/print_test.go": "$scratch/print_test.go"
}}
END
OPTIONS_FILE=$folder/options.txt go -C "$checkout" test -count=1 -vet=off -overlay $scratch/overlay.json \
	./cmd/e2elit -run '^TestWriteOptions$'
