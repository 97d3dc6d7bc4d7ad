# Hooks for https://pre-commit.com. docs/ci.md shows how to use them.
- id: alight-lint
  name: alight lint
  description: Finds what lit tests say that nothing will ever check.
  entry: alight lint
  language: python
  files: \.(ll|mir|mlir|test)$
  exclude: (^|/)Inputs/
  require_serial: true
- id: alight-update-check
  name: alight update --check
  description: Runs the changed lit tests, and fails if their checks are out of date.
  entry: alight update --check
  language: python
  files: \.(ll|mir|mlir|test)$
  exclude: (^|/)Inputs/
  require_serial: true
