name: orchestrator
description: Says whether a browser extension runs in Chromium and in Firefox, and uploads the report.
inputs:
  path:
    description: The project's root, or an extension's folder or archive.
    default: .
  args:
    description: Further flags for `orchestrator verify`, as a shell would read them, such as `--build --explore`.
    default: ""
  compare-with:
    description: The last release, as a folder or archive. What has changed since goes into the job's summary.
    default: ""
  compare-args:
    description: Further flags for `orchestrator compare`, such as `--accept changes.json`.
    default: ""
  firefox-version:
    description: Firefox versions, parted by spaces, such as `latest min`. Default is the runner's own.
    default: ""
  report-name:
    description: The name of the artifact. Each job of a matrix needs its own.
    default: orchestrator-report
outputs:
  reports:
    description: The folder with report.html, junit.xml and lcov.info, and changes.html after a comparison.
    value: ${{ steps.install.outputs.reports }}
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v7
      id: python
      with:
        python-version: "3.12"
        # The job keeps its own Python.
        update-environment: false
    - name: Install orchestrator
      id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        # In a container this Python is not where it was built to be, so it must be told where its library is.
        libraries=$(dirname "$(dirname "$PYTHON")")/lib
        export LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
        "$PYTHON" -m venv "$RUNNER_TEMP/orchestrator"
        "$RUNNER_TEMP/orchestrator/bin/pip" install --quiet --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
        mkdir -p "$RUNNER_TEMP/orchestrator-bin"
        cat > "$RUNNER_TEMP/orchestrator-bin/orchestrator" <<END
        #!/bin/sh
        export LD_LIBRARY_PATH="$libraries\${LD_LIBRARY_PATH:+:\$LD_LIBRARY_PATH}"
        exec "$RUNNER_TEMP/orchestrator/bin/orchestrator" "\$@"
        END
        chmod +x "$RUNNER_TEMP/orchestrator-bin/orchestrator"
        echo "$RUNNER_TEMP/orchestrator-bin" >> "$GITHUB_PATH"
        cache=${ORCHESTRATOR_CACHE:-$RUNNER_TEMP/orchestrator-cache}
        echo "ORCHESTRATOR_CACHE=$cache" >> "$GITHUB_ENV"
        {
          echo "cache=$cache"
          echo "libraries=$libraries"
          # A saved cache never changes, so each week and each set of pinned versions gets a new one.
          echo "edition=$(date -u +%G-%V)-$(cksum < "$GITHUB_ACTION_PATH/constraints.txt" | cut -d ' ' -f 1)"
          echo "reports=$RUNNER_TEMP/orchestrator-reports"
        } >> "$GITHUB_OUTPUT"
    - uses: actions/cache/restore@v5
      id: cache
      with:
        path: ${{ steps.install.outputs.cache }}
        key: orchestrator-${{ runner.os }}-${{ runner.arch }}-${{ inputs.firefox-version }}-${{ steps.install.outputs.edition }}
    - name: Set up the browsers, and verify
      id: verify
      shell: bash
      env:
        PROJECT: ${{ inputs.path }}
        ARGS: ${{ inputs.args }}
        VERSIONS: ${{ inputs.firefox-version }}
        REPORTS: ${{ steps.install.outputs.reports }}
        LIBRARIES: ${{ steps.install.outputs.libraries }}
      # For bash 3.2 and BSD's tools too, which are what macOS has.
      run: |
        versions=()
        for version in $VERSIONS; do versions+=(--firefox-version "$version"); done
        # xargs reads quotes as a shell does, and runs nothing that they hold. One that is not closed ends the step.
        # With no words at all, only some xargs run their command, so there is always one.
        xargs printf '%s\0' <<< "verify $ARGS" > "$RUNNER_TEMP/orchestrator-flags"
        flags=()
        while IFS= read -r -d '' flag; do flags+=("$flag"); done < "$RUNNER_TEMP/orchestrator-flags"
        folder=.
        if [ -d "$PROJECT" ]; then folder=$PROJECT; fi
        # `min` is read from the manifest, which may be in an archive, or exist only once the project is built.
        # Whatever fails before `verify` is left for it to report, so that the job always ends with a verdict.
        if [[ " $VERSIONS " == *" min "* ]]; then
          if [ -f "$PROJECT" ]; then
            folder=$(mktemp -d "$RUNNER_TEMP/orchestrator-archive.XXXXXX")
            LD_LIBRARY_PATH=$LIBRARIES "$RUNNER_TEMP/orchestrator/bin/python" -I -m zipfile -e "$PROJECT" "$folder" || true
          elif [[ " ${flags[*]} " == *" --build "* ]]; then
            orchestrator -C "$folder" download --build --engine firefox || true
          fi
        fi
        if orchestrator -C "$folder" setup --system "${versions[@]}"; then
          echo "set-up=true" >> "$GITHUB_OUTPUT"
        fi
        orchestrator verify "$PROJECT" "${versions[@]}" "${flags[@]:1}" \
          --html "$REPORTS/report.html" --junit "$REPORTS/junit.xml" --coverage "$REPORTS/lcov.info"
    - name: Compare with the last release
      if: ${{ !cancelled() && inputs.compare-with != '' && steps.install.outcome == 'success' }}
      shell: bash
      env:
        OLD: ${{ inputs.compare-with }}
        PROJECT: ${{ inputs.path }}
        ARGS: ${{ inputs.compare-args }}
        REPORTS: ${{ steps.install.outputs.reports }}
      run: |
        xargs printf '%s\0' <<< "compare $ARGS" > "$RUNNER_TEMP/orchestrator-flags"
        flags=()
        while IFS= read -r -d '' flag; do flags+=("$flag"); done < "$RUNNER_TEMP/orchestrator-flags"
        orchestrator compare "$OLD" "$PROJECT" "${flags[@]:1}" --html "$REPORTS/changes.html"
    - uses: actions/cache/save@v5
      if: ${{ !cancelled() && steps.verify.outputs.set-up == 'true' && steps.cache.outputs.cache-hit != 'true' }}
      with:
        path: ${{ steps.install.outputs.cache }}
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - uses: actions/upload-artifact@v7
      if: ${{ !cancelled() && steps.install.outcome == 'success' }}
      with:
        name: ${{ inputs.report-name }}
        path: ${{ steps.install.outputs.reports }}
        if-no-files-found: ignore
