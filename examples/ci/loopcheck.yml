# Save as .github/workflows/loopcheck.yml
name: loopcheck
on:
  push:
  pull_request:
  schedule:
    - cron: "17 3 * * *"
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Install loopcheck # and your engine too, if it needs installing
        run: pip install "git+$LOOPCHECK_GIT_URL"
        env:
          LOOPCHECK_GIT_URL: ${{ vars.LOOPCHECK_GIT_URL }}
      - name: Gate on the fixed seed
        if: github.event_name != 'schedule'
        run: loopcheck run --workers 2
      - name: Search further every night
        if: github.event_name == 'schedule'
        run: loopcheck run --workers 2 --seconds 600 --seed "$GITHUB_RUN_NUMBER"
      - name: Show the summary
        if: always() && hashFiles('loopcheck-out/summary.md') != ''
        run: cat loopcheck-out/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: loopcheck-out
          path: loopcheck-out
