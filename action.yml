name: docschema
description: Installs docschema, and fails a pull request that changes a schema in a breaking way

inputs:
  working-directory:
    description: The folder that holds docschema.toml
    default: .
  against:
    description: The commit, branch or tag to compare the schema files with. If it is empty, nothing is compared
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  plan:
    description: Whether to also compare the files with the store, and put the plan in the job's summary
    default: "false"
  version:
    description: The release to download, such as 0.1.0. By default it is this action's own version
  archive:
    description: The path of an archive from `cargo xtask dist`, to install in place of a download

outputs:
  plan:
    description: The path of a Markdown file that holds the plan
    value: ${{ steps.check.outputs.plan }}

runs:
  using: composite
  steps:
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/packaging/action/install.sh"
      env:
        ARCHIVE: ${{ inputs.archive }}
        REPOSITORY: ${{ github.action_repository }}
        VERSION: ${{ inputs.version }}
    - id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/packaging/action/check.sh"
      env:
        AGAINST: ${{ inputs.against }}
        PLAN: ${{ inputs.plan }}
