# Save as .github/workflows/loopcheck-against.yml
name: loopcheck against the merge base
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Install loopcheck
        run: pip install "git+$LOOPCHECK_GIT_URL"
        env:
          LOOPCHECK_GIT_URL: ${{ vars.LOOPCHECK_GIT_URL }}
      - name: Check out the merge base
        run: git worktree add --detach "$RUNNER_TEMP/base" "$(git merge-base HEAD "origin/$GITHUB_BASE_REF")"
      - name: Fail on what this pull request breaks
        run: loopcheck run --workers 2 --against 'cd "$RUNNER_TEMP/base" && PYTHONPATH=. loopcheck serve --engine toy_adapter:ToyAdapter'
