# Runs the suite in tests/ on four machines, and joins their reports into one verdict.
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
          name: alight
      # Build your compiler here.
      - run: |
          chmod +x alight
          ./alight run -s --timeout 600 --shard "$SHARD/$SHARDS" -o "shard-$SHARD.json" tests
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
          pattern: "{alight,shard-*}"
          merge-multiple: true
      - run: |
          chmod +x alight
          ./alight merge shard-*.json --html results.html --xunit-xml-output results.xml
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: results
          path: results.*
          overwrite: true
