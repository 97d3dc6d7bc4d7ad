# Runs the suite in tests/ on four machines, and joins their reports into one verdict.
# Only failures that the default branch does not have fail it.
# Copy it to .github/workflows/, and set the repository variables ALIGHT_URL and ALIGHT_COMMIT.
name: Tests

on: [push, pull_request]

permissions:
  contents: read

env:
  ALIGHT_URL: ${{ vars.ALIGHT_URL }}
  ALIGHT_COMMIT: ${{ vars.ALIGHT_COMMIT }}

jobs:
  alight:
    runs-on: ubuntu-24.04
    steps:
      - id: cache
        uses: actions/cache@v4
        with:
          path: installed
          key: alight-ubuntu-24.04-${{ env.ALIGHT_COMMIT }}
      - if: steps.cache.outputs.cache-hit != 'true'
        run: cargo install --locked --root installed --git "$ALIGHT_URL" --rev "$ALIGHT_COMMIT" alight
      - uses: actions/upload-artifact@v4
        with:
          name: alight
          path: installed/bin/alight
      # The report of the commit that this change starts from, or else the latest one.
      - uses: actions/cache/restore@v4
        with:
          path: baseline.json
          key: baseline-${{ github.event.pull_request.base.sha || github.event.before }}
          restore-keys: baseline-
      - run: |
          test -e baseline.json || echo '{"tests": []}' > baseline.json
      - uses: actions/upload-artifact@v4
        with:
          name: baseline
          path: baseline.json
          overwrite: true

  test:
    needs: alight
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: "{alight,baseline}"
          merge-multiple: true
      # Build your compiler here.
      - run: |
          chmod +x alight
          ./alight run -s --timeout 600 --shard "$SHARD/$SHARDS" --baseline baseline.json \
            -o "shard-$SHARD.json" tests
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard-*.json
          overwrite: true

  # The job for branch protection to require. It also fails if a shard's report is missing.
  verdict:
    needs: test
    if: always()
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: "{alight,baseline,shard-*}"
          merge-multiple: true
      - run: |
          chmod +x alight
          ./alight merge shard-*.json --baseline baseline.json \
            -o results.json --html results.html --xunit-xml-output results.xml
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: results
          path: results.*
          overwrite: true
      # On the default branch, this run is the next one's baseline, whether or not it failed.
      - id: keep
        if: always() && github.ref_name == github.event.repository.default_branch && hashFiles('results.json') != ''
        run: cp results.json baseline.json
      - if: always() && steps.keep.outcome == 'success'
        uses: actions/cache/save@v4
        with:
          path: baseline.json
          key: baseline-${{ github.sha }}
