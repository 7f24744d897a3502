name: capz-guard
description: Find mistakes in Cluster API Azure manifests, and show them on the lines of a pull request.
branding:
  icon: shield
  color: blue

inputs:
  paths:
    description: Files and folders to check, one a line.
    default: .
  with:
    description: Files and folders whose objects are seen but not judged, one a line.
  settings:
    description: Settings files, one a line. They are merged.
  policy:
    description: Folders or bundles of custom rules, one a line.
  complete:
    description: Set to true when the input is everything, so that a missing object is denied.
    default: "false"
  template:
    description: Set to true to treat a value that holds a variable as unknown.
    default: "false"
  vars:
    description: Variables to substitute, one NAME=value a line.
  fail-on:
    description: What fails the step besides a denial, with commas between. warn, or an effect such as delete.
    default: deny
  base:
    description: >-
      The revision, file or folder to compare with. On a pull request it defaults to the merge base, and so only what
      the pull request adds is shown. Give none to judge everything.
  format:
    description: github, text, json, sarif, junit or markdown.
    default: github
  output-file:
    description: Where to write the report. The log then has it, as text, only if the step fails.

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        cache: false
    - name: Build capz-guard
      shell: bash
      run: go -C "$GITHUB_ACTION_PATH" build -buildvcs=false -o "$RUNNER_TEMP/capz-guard" .
    - name: Check
      shell: bash
      # Inputs reach the script as environment variables only, so none can be run as a command.
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_WITH: ${{ inputs.with }}
        INPUT_SETTINGS: ${{ inputs.settings }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_COMPLETE: ${{ inputs.complete }}
        INPUT_TEMPLATE: ${{ inputs.template }}
        INPUT_VARS: ${{ inputs.vars }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_FORMAT: ${{ inputs.format }}
        INPUT_OUTPUT_FILE: ${{ inputs.output-file }}
      run: |
        set -euo pipefail
        if [ -z "$INPUT_BASE" ] && [ -n "${GITHUB_BASE_REF:-}" ]; then
          target=refs/remotes/origin/$GITHUB_BASE_REF
          INPUT_BASE=$target...
          # A checkout holds one commit by default, so fetch as little more as finds the merge base.
          for depth in --deepen=50 --unshallow; do
            if git merge-base "$target" HEAD >/dev/null 2>&1; then break; fi
            if [ "$(git rev-parse --is-shallow-repository)" = false ]; then depth=--no-tags; fi
            git fetch --quiet --no-tags "$depth" origin "$(git rev-parse HEAD)" "+refs/heads/$GITHUB_BASE_REF:$target" || break
          done
        fi
        if [ -z "$INPUT_BASE" ] || [ "$INPUT_BASE" = none ]; then
          # Only a change has effects, so one workflow can serve pushes too.
          INPUT_BASE=
          case ,$INPUT_FAIL_ON, in *,warn,*) INPUT_FAIL_ON=warn ;; *,delete,* | *,roll,* | *,scale,* | *,create,*) INPUT_FAIL_ON=deny ;; esac
        fi
        args=("--fail-on=$INPUT_FAIL_ON" "--complete=$INPUT_COMPLETE" "--template=$INPUT_TEMPLATE")
        add() {
          while IFS= read -r line; do
            if [ -n "$line" ]; then args+=("$1$line"); fi
          done <<<"$2"
        }
        add --base= "$INPUT_BASE"
        add --with= "$INPUT_WITH"
        add --settings= "$INPUT_SETTINGS"
        add --policy= "$INPUT_POLICY"
        add --var= "$INPUT_VARS"
        args+=(--)
        add "" "$INPUT_PATHS"
        check() { "$RUNNER_TEMP/capz-guard" check "--output=$1" "${args[@]}"; }
        if [ -n "${GITHUB_STEP_SUMMARY:-}" ]; then check markdown >>"$GITHUB_STEP_SUMMARY" 2>/dev/null || true; fi
        if [ -z "$INPUT_OUTPUT_FILE" ]; then
          check "$INPUT_FORMAT"
          exit
        fi
        status=0
        check "$INPUT_FORMAT" >"$INPUT_OUTPUT_FILE" || status=$?
        # A step that fails says why. With no report, standard error has said it.
        if [ "$status" -ne 0 ] && [ -s "$INPUT_OUTPUT_FILE" ]; then check text || true; fi
        exit "$status"
