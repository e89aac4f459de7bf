name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      # Stock Ubuntu refuses namespaces to an ordinary user, so this run is confined by Landlock.
      - run: bash .ci/run
      - name: Try the guards as root, who has all three mechanisms
        run: sudo .venv/bin/python -B -m pytest -q -rs tests/grader/running/confinement

  student:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.x"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          check-latest: true
      - run: >-
          python -m pip install numpy scipy matplotlib seaborn threadpoolctl psutil
          ipywidgets ipykernel nbclient pytest
      - name: Install torch, which the newest Python may not have yet
        run: python -m pip install torch
        continue-on-error: ${{ matrix.python == '3.x' }}
      - run: python -m pytest -q --confcutdir tests/labkit/notebook tests/labkit/notebook

  instructor:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install .
      - name: Use the commands that need no confinement
        run: |
          grader init "$RUNNER_TEMP/course"
          cd "$RUNNER_TEMP/course"
          grader new week1
          grader release lab01 week1
          grader gradescope lab01 -o lab01.zip

  docker:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: docker build -t gaussian-labs .
      - name: Grade a course with Docker's default options
        run: |
          mkdir "$RUNNER_TEMP/course"
          cd "$RUNNER_TEMP/course"
          grader() { docker run --rm -v "${PWD}:/course" gaussian-labs "$@"; }
          grader init .
          grader release lab02
          mkdir submitted/left-blank
          cp -R release/lab02 submitted/left-blank/
          grader grade lab02
          ls feedback/left-blank/lab02/*.html
          test -z "$(find . ! -user "$USER")"
