#!/usr/bin/env bash
# Puts docschema on the PATH of the job's later steps, from ARCHIVE or from a release of the action's own repository.
set -euo pipefail

fail() {
  echo "::error::$1"
  exit 2
}

download() {
  curl --fail --silent --show-error --location --retry 3 --output "$1" "$release/$1" || fail "cannot download $release/$1"
}

sha256() {
  if command -v sha256sum > /dev/null; then sha256sum "$@"; else shasum --algorithm 256 "$@"; fi
}

folder=$(mktemp -d "$RUNNER_TEMP/docschema-XXXXXX")
extension=tar.gz
[ "$RUNNER_OS" != Windows ] || extension=zip
name=$(tr '[:upper:]' '[:lower:]' <<< "docschema-$RUNNER_OS-$RUNNER_ARCH.$extension")

if [ -n "$ARCHIVE" ]; then
  cp -- "$ARCHIVE" "$folder/$name" || fail "cannot read the archive that the input \`archive\` names"
  cd "$folder"
else
  [ -n "$REPOSITORY" ] || fail "an action that is used by its path has no releases: give the input \`archive\`"
  version=${VERSION:-$(sed -n 's/^version = "\(.*\)"$/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")}
  release=$GITHUB_SERVER_URL/$REPOSITORY/releases/download/v${version#v}
  cd "$folder"
  download "$name"
  download SHA256SUMS
  grep -F " $name" SHA256SUMS | sha256 -c - > /dev/null || fail "$name does not have the checksum that the release lists"
fi

if [ "$extension" = zip ]; then unzip -q "$name"; else tar -xzf "$name"; fi
./docschema --version
echo "$folder" >> "$GITHUB_PATH"
