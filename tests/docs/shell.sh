# Read before each shell example. Any failure stops it, and a server goes to the background.
set -e -o pipefail

docschema() {
  if [ "$1" != serve ]; then
    "$DOCSCHEMA" "$@"
    return
  fi
  [[ "$*" = *--listen* ]] || set -- "$@" --listen "$ADDRESS"
  "$DOCSCHEMA" "$@" > server.log 2>&1 &
  echo $! >> servers
  curl --retry 20 --retry-connrefused --retry-delay 1 "$ADDRESS/api/health" &> /dev/null
}

curl() {
  command curl --fail-with-body --silent --show-error "$@"
}

# `repeat N TEXT` prints TEXT N times, with each # replaced by the number.
repeat() {
  for number in $(seq "$1"); do echo "${2//#/$number}"; done
}
