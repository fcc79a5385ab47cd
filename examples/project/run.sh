#!/bin/sh
# Takes a shop from documents without a schema through a rollout, in a folder that is thrown away.
set -eu
example=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset DOCSCHEMA_STORE DOCSCHEMA_BUCKET DOCSCHEMA_ENV
order=schemas/shop/order.json

echo "== The shop has documents, and init works out their schema."
docschema import "$example/orders.jsonl" --bucket shop
docschema init --kind-field type --no-enums
docschema apply --yes

echo "== An optional note is safe, and becomes 1.1.0."
cp "$example/changes/1-note.json" $order
docschema apply --yes --message "Let customers leave a note"

echo "== Cents in place of the total would break every order, and are refused."
cp "$example/changes/2-cents.json" $order
status=0
docschema apply --yes || status=$?
test $status = 1

echo "== As version 2.0.0, with a migration, they open a rollout."
cp "$example/changes/3-major.json" $order
mkdir -p migrations/shop
cp "$example/changes/3-migration.json" migrations/shop/cents.json
docschema apply --yes --message "Count in cents"
docschema migrate order --apply
docschema retire order@1
docschema audit
docschema plan
