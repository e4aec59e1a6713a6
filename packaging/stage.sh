#!/bin/sh
# Usage: stage.sh PROGRAM HOST_PROGRAM FOLDER
# Lays out an installation of PROGRAM in FOLDER. HOST_PROGRAM is a build that runs here.
# Run it from the root of the checkout, with the GOOS and GOARCH that PROGRAM was built for.
set -eu
program=$1 host=$2 root=$3
umask 022

# put MODE PATH writes standard input to a file. By renaming, it can replace a program that is running.
put() {
	mkdir -p "$(dirname "$root/$2")"
	cat >"$root/$2.new"
	chmod "$1" "$root/$2.new"
	mv -f "$root/$2.new" "$root/$2"
}

# generate PATH ARGUMENT... writes a file from what e2elit prints.
generate() {
	path=$1
	shift
	text=$("$host" "$@")
	printf '%s\n' "$text" | put 644 "$path"
}

put 755 "bin/${program##*/}" <"$program"
put 755 bin/e2elit-lit.py <cmd/e2elit/e2elit-lit.py
generate share/man/man1/e2elit.1 man
generate share/bash-completion/completions/e2elit completion bash
generate share/zsh/site-functions/_e2elit completion zsh
generate share/fish/vendor_completions.d/e2elit.fish completion fish
generate share/e2elit/completion.ps1 completion powershell

find ./docs ./README.md ./LICENSE* -type f 2>/dev/null | while IFS= read -r page; do
	put 644 "share/doc/e2elit/$page" <"$page"
done

# The licences of the libraries in the program require that their texts are distributed with it.
modules=$("${GO:-go}" list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/e2elit)
printf '%s\n' "$modules" | LC_ALL=C sort -u | while read -r module folder; do
	printf '==== %s ====\n\n' "$module"
	cat "$folder"/LICENSE*
	echo
done | put 644 share/doc/e2elit/third-party-licenses.txt
