name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  action:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: A sound script passes
        uses: ./
        with:
          paths: tests/adoption/sound.sbatch
      - name: A faulty script fails
        id: faulty
        continue-on-error: true
        uses: ./
        with:
          paths: tests/adoption/faulty.sbatch
          format: sarif
          output: findings.sarif
      - env:
          OUTCOME: ${{ steps.faulty.outcome }}
        run: test "$OUTCOME" = failure && grep -q space-after-backslash findings.sarif
