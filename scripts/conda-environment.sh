# shellcheck shell=sh disable=SC2154
# Installs one environment from conda-forge. The script that sources this file first defines:
#   root           the environment's folder
#   packages       what to install
#   title, size    how messages name it, and how large it is
#   alternative    what the user can do instead
#   is_complete    a function that checks for the files which matter
#   after_install  a function that adds what the packages lack

# An environment records its own path, so it cannot be installed elsewhere and renamed.
# Instead this file exists, and holds our process id, until the installation is complete.
unfinished=$root.unfinished

fail() {
	printf '%s\n' "$@" >&2
	exit 2
}

has_every_package() {
	for package in $packages; do
		set -- "$root/conda-meta/${package%%=*}"-[0-9]*.json
		[ -f "$1" ] || return 1
	done
	is_complete
}

find_installer() {
	command -v micromamba || command -v mamba || command -v conda
}

# Removes only what an earlier run of this script left half done.
clear_the_way() {
	if [ -e "$unfinished" ]; then
		owner=$(cat "$unfinished")
		if kill -0 "$owner" 2>/dev/null; then
			fail "Process $owner is installing $title in $root." \
				"Try again when it has ended. If it is another program, delete $unfinished and that folder."
		fi
		printf 'Removing the unfinished installation in %s\n' "$root" >&2
		rm -rf "$root" "$unfinished"
	elif [ -e "$root" ]; then
		fail "$root exists but does not hold all of $title." \
			"Move or delete it, then try again."
	fi
}

install_environment() {
	[ "$(uname -sm)" = 'Linux x86_64' ] ||
		fail "This script installs $title for Linux on x86-64, and this is $(uname -sm)." \
			"Instead, $alternative."
	installer=$(find_installer) ||
		fail "$root lacks $title, and no installer was found." \
			"Install micromamba, mamba or conda, or $alternative."
	clear_the_way

	printf 'Installing %s (%s) from conda-forge in %s with %s\n' "$title" "$size" "$root" "$installer" >&2
	mkdir -p "${root%/*}"
	(set -C && echo $$ >"$unfinished") || fail "Cannot create $unfinished; is another installation running?"
	# shellcheck disable=SC2086 # One argument for each package.
	"$installer" create --yes --prefix "$root" --override-channels --channel conda-forge "$@" $packages >&2 ||
		fail "$installer failed. The next attempt starts afresh."
	after_install
	has_every_package || fail "$installer left $root incomplete. The next attempt starts afresh."
	rm "$unfinished"
}

# Prints the environment's root, installing it first if needed. The arguments go to the installer.
print_root() {
	if [ -e "$unfinished" ] || ! has_every_package; then
		install_environment "$@"
	fi
	printf '%s\n' "$root"
}
