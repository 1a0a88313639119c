# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
#
# Filling the cache from Debian's packages, without installing them. Needs lib.sh.

# The options of apt-get and apt-cache.
apt=(-q -o APT::Sandbox::User="$(id -un)")

# Have apt see arm64 packages, and none installed, through lists in the current directory.
use_arm64_packages()
{
	on_debian || die "an arm64 guest is made of Debian's packages, so it needs Debian"
	mkdir -p apt/lists/partial
	: >apt/status
	apt+=(-o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::Cache="$PWD/apt"
		-o Dir::State="$PWD/apt" -o Dir::State::status="$PWD/apt/status")
	# The host's hooks are for its own lists.
	printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success >apt/config
	apt+=(-c "$PWD/apt/config")
	# An unrelated repository may be down. If ours is, the download says so.
	apt-get "${apt[@]}" update || true
}

# Usage: download PACKAGE...
download()
{
	local deb

	say "downloading $*"
	apt-get "${apt[@]}" download "$@"
	for deb in *.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink
		rm "$deb"
	done
}

# Usage: entry NAME FUNCTION [ARGUMENT]
#
# Kernel trees record their own path, so an entry is made in place and
# counts only once it is marked done.
entry()
{
	local dir=$cache/$1

	if [[ ! -e $dir/done ]]; then
		mkdir -p "$cache"
		exec 9>"$dir.lock"
		flock -n 9 || { say "waiting for another process to make $dir"; flock 9; }
	fi
	if [[ ! -e $dir/done ]]; then
		rm -rf "$dir"
		mkdir "$dir"
		cd "$dir" || exit
		"${@:2}" >&2
		touch "done"
	fi
	echo "$dir"
}
