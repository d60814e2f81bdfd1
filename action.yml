name: orchestrator
description: Says whether a browser extension runs in Chromium and in Firefox, and uploads the report.
inputs:
  path:
    description: The project's root, or an extension's folder or archive.
    default: .
  args:
    description: Further flags for `orchestrator verify`, as a shell would read them, such as `--build --explore`.
    default: ""
  firefox-version:
    description: Firefox versions, parted by spaces, such as `latest min`. Default is the runner's own.
    default: ""
  report-name:
    description: The name of the artifact. Each job of a matrix needs its own.
    default: orchestrator-report
outputs:
  reports:
    description: The folder with report.html, junit.xml and lcov.info.
    value: ${{ steps.install.outputs.reports }}
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      id: python
      with:
        python-version: "3.12"
        update-environment: false
    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/orchestrator-cache
        key: orchestrator-${{ runner.os }}-${{ runner.arch }}-${{ inputs.firefox-version }}
    - name: Install orchestrator
      id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/orchestrator"
        "$RUNNER_TEMP/orchestrator/bin/pip" install --quiet --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
        mkdir -p "$RUNNER_TEMP/orchestrator-bin"
        ln -sf "$RUNNER_TEMP/orchestrator/bin/orchestrator" "$RUNNER_TEMP/orchestrator-bin/"
        echo "$RUNNER_TEMP/orchestrator-bin" >> "$GITHUB_PATH"
        echo "ORCHESTRATOR_CACHE=${ORCHESTRATOR_CACHE:-$RUNNER_TEMP/orchestrator-cache}" >> "$GITHUB_ENV"
        echo "reports=$RUNNER_TEMP/orchestrator-reports" >> "$GITHUB_OUTPUT"
    - name: Set up the browsers, and verify
      shell: bash
      env:
        PROJECT: ${{ inputs.path }}
        ARGS: ${{ inputs.args }}
        VERSIONS: ${{ inputs.firefox-version }}
        REPORTS: ${{ steps.install.outputs.reports }}
      run: |
        versions=()
        for version in $VERSIONS; do versions+=(--firefox-version "$version"); done
        # xargs reads quotes as a shell does, and runs nothing that they hold.
        mapfile -d '' flags < <(xargs --no-run-if-empty printf '%s\0' <<< "$ARGS")
        folder=.
        if [ -d "$PROJECT" ]; then folder=$PROJECT; fi
        # `min` is read from the manifest, which a project may have only once it is built.
        if [[ " ${flags[*]} " == *" --build "* && " $VERSIONS " == *" min "* ]]; then
          orchestrator -C "$folder" download --build --engine firefox
        fi
        orchestrator -C "$folder" setup --system "${versions[@]}"
        orchestrator verify "$PROJECT" "${versions[@]}" "${flags[@]}" \
          --html "$REPORTS/report.html" --junit "$REPORTS/junit.xml" --coverage "$REPORTS/lcov.info"
    - uses: actions/upload-artifact@v4
      if: ${{ !cancelled() }}
      with:
        name: ${{ inputs.report-name }}
        path: ${{ steps.install.outputs.reports }}
        if-no-files-found: ignore
