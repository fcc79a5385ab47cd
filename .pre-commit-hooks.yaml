- id: docschema-check
  name: docschema check
  description: Refuses a commit that changes a schema in a breaking way. It needs docschema on the PATH.
  # With `language: rust`, each developer would wait for a build of the whole program.
  language: system
  entry: docschema check
  args: [--against, HEAD]
  pass_filenames: false
  # pre-commit does not count deleted files, and deleting a schema is a break.
  always_run: true
