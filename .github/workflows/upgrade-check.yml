name: Upgrade check

on: [pull_request, merge_group]

permissions:
  contents: read

concurrency:
  group: upgrade-check-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    env:
      # A pull request is checked out as merged into its target branch, which is then HEAD^1.
      # A merge queue may rebase it instead, and so names the commit before it.
      BASE: ${{ github.event.merge_group.base_sha }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      # This Python runs boostdrift, and fits the models unless the project names its own.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Place the caches
        run: |
          echo "BOOSTDRIFT_CACHE=$RUNNER_TEMP/cache" >> "$GITHUB_ENV"
          echo "UV_CACHE_DIR=$RUNNER_TEMP/cache/uv" >> "$GITHUB_ENV"
      # GitHub lets only later runs of the same pull request read what a run saves. Keep it so,
      # because the cache holds predictions and fitted models.
      - uses: actions/cache/restore@v5
        id: cache
        with:
          key: upgrade-check-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: upgrade-check-
          path: |
            ${{ runner.temp }}/cache/uv
            ${{ runner.temp }}/cache/boostdrift-cache/fits
            ${{ runner.temp }}/cache/boostdrift-cache/resolutions
      # It has its own environment, so a new pin that cannot be installed is a verdict, not a crash.
      - name: Install boostdrift
        run: |
          cd "$RUNNER_TEMP"
          python -m venv tool
          tool/bin/pip install --quiet uv
          tool/bin/uv pip install --quiet --python tool "$BOOSTDRIFT"
        env:
          BOOSTDRIFT: ${{ github.workspace }}
      # Ubuntu forbids the namespaces in which a check isolates your code. Where this cannot be
      # changed, the check still runs, with a weaker guard.
      - name: Allow user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0 || true
      - name: Judge the upgrade
        run: |
          out="$RUNNER_TEMP/verdict"
          "$RUNNER_TEMP/tool/bin/boostdrift" compare "${BASE:-HEAD^1}" \
            --md "$out.md" --json "$out.json" --html "$out.html" > "$out.txt"
      # Unlike the Markdown, the other reports can quote your rows and the output of your commands.
      - name: Show the verdict
        if: ${{ !cancelled() }}
        run: |
          cd "$RUNNER_TEMP"
          test -s verdict.md || echo "**The check could not be made.** See the job's log." > verdict.md
          cat verdict.md >> "$GITHUB_STEP_SUMMARY"
          if [ "$PRIVATE" = true ] && [ -f verdict.txt ]; then
            cat verdict.txt
          else
            cat verdict.md
            echo "A public log leaves out error messages and output. To see them, run boostdrift compare."
          fi
        env:
          PRIVATE: ${{ github.event.repository.private }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: verdict
          path: ${{ runner.temp }}/verdict.md
          overwrite: true
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && github.event.repository.private }}
        with:
          name: full-report
          path: ${{ runner.temp }}/verdict.*
          overwrite: true
          retention-days: 7
      - name: Refresh the metrics
        id: refresh
        if: ${{ !cancelled() }}
        continue-on-error: true
        run: |
          export VIRTUAL_ENV="$RUNNER_TEMP/project"
          "$RUNNER_TEMP/tool/bin/uv" venv --quiet "$VIRTUAL_ENV"
          export PATH="$VIRTUAL_ENV/bin:$RUNNER_TEMP/tool/bin:$PATH"
          uv pip install -r requirements.txt
          dvc repro
          { printf '\n### dvc metrics diff\n\n'; dvc metrics diff --md "${BASE:-HEAD^1}"; } >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && steps.refresh.outcome == 'success' }}
        with:
          name: refreshed-metrics
          overwrite: true
          path: |
            metrics/
            details/
            dvc.lock
            environment.json
      # Ready-made wheels download faster than they restore, so only built ones are kept.
      - name: Trim the cache
        id: trim
        if: ${{ !cancelled() }}
        continue-on-error: true
        run: |
          "$RUNNER_TEMP/tool/bin/uv" cache prune --ci --cache-dir "$RUNNER_TEMP/cache/uv"
      - uses: actions/cache/save@v5
        if: ${{ !cancelled() && steps.trim.outcome == 'success' }}
        with:
          key: ${{ steps.cache.outputs.cache-primary-key }}
          path: |
            ${{ runner.temp }}/cache/uv
            ${{ runner.temp }}/cache/boostdrift-cache/fits
            ${{ runner.temp }}/cache/boostdrift-cache/resolutions

  # This is a job of its own, so that the new libraries never run beside a token that can write.
  comment:
    needs: check
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: verdict
      # Every workflow comments as the same user, so a hidden first line marks this one's comment.
      - name: Keep one comment up to date
        continue-on-error: true
        run: |
          { echo '<!-- boostdrift upgrade-check -->'; cat verdict.md; } > comment.md
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.user.login == "github-actions[bot]" and (.body | startswith("<!-- boostdrift upgrade-check -->"))'
          ids=$(gh api --paginate "$issues/$PULL_REQUEST/comments" --jq ".[] | select($ours) | .id")
          if [ -n "$ids" ]; then
            gh api --silent --method PATCH "$issues/comments/${ids%%$'\n'*}" --field body=@comment.md
          else
            gh api --silent --method POST "$issues/$PULL_REQUEST/comments" --field body=@comment.md
          fi
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
