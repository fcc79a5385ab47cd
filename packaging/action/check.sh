#!/usr/bin/env bash
# Compares the project's schema files with the commit AGAINST and, with PLAN, with the store. Either can fail the job.
set -euo pipefail

fail() {
  echo "::error::$1"
  exit 2
}

case $PLAN in
  [Tt]rue | TRUE) with_plan=true ;;
  [Ff]alse | FALSE) with_plan=false ;;
  *) fail "the input \`plan\` must be true or false" ;;
esac

status=0
if [ -z "$AGAINST" ]; then
  echo "::notice::The schema files were not compared with a commit, as the input \`against\` is empty."
else
  # A job's checkout usually has only its own commit. A whole one must stay whole.
  if ! commit=$(git rev-parse --quiet --verify --end-of-options "$AGAINST^{commit}"); then
    fetch=(git fetch --quiet --no-tags)
    [ "$(git rev-parse --is-shallow-repository)" = false ] || fetch+=(--depth=1)
    "${fetch[@]}" -- origin "${AGAINST#origin/}" || fail "cannot fetch the commit that the input \`against\` names"
    commit=$(git rev-parse 'FETCH_HEAD^{commit}')
  fi
  docschema check --against "$commit" || status=$?
fi

if $with_plan; then
  file=$(mktemp -d "$RUNNER_TEMP/docschema-XXXXXX")/plan.md
  docschema plan --markdown > "$file" || status=$?
  if [ -s "$file" ]; then
    cat "$file" >> "$GITHUB_STEP_SUMMARY"
    echo "plan=$file" >> "$GITHUB_OUTPUT"
  fi
fi
exit "$status"
