name: Leaderboard

on:
  pull_request:
    paths: ["data/submissions/**"]
  push:
    branches: [main]
  workflow_dispatch:

permissions: {}

concurrency:
  group: leaderboard-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

jobs:
  # The base branch's code reads the pull request's files. It has no secrets and saves no cache.
  verify:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: trusted
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: pip install ./trusted
      - uses: actions/checkout@v7
        with:
          path: untrusted
          fetch-depth: 2 # the merge commit, and the base as its first parent
          persist-credentials: false
      - name: Build the site as it would be, and check what changed
        run: |
          # A submission's text is printed, and must not be taken for workflow commands.
          echo "::stop-commands::$(openssl rand -hex 16)"
          git -C untrusted worktree add --quiet --detach ../before HEAD^
          board=untrusted/data/submissions
          if [ "$(realpath -m "$board")" != "$(pwd -P)/$board" ]; then
            echo "data/submissions is a link, or lies behind one."
            exit 1
          fi
          mkdir -p "$board" before/data/submissions
          pediabench leaderboard "$board" --out site --base before/data/submissions

  # A rejected submission is listed on the site, and the command still exits with 0. It needs no
  # key: the maintainer has committed the judge's grades.
  build:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # for the dates of the entries
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: pip install .
      - name: Build the site
        run: |
          resume="$(openssl rand -hex 16)"
          echo "::stop-commands::$resume"
          mkdir -p data/submissions
          # Of two entries with the same replies, the older is ranked. A checkout keeps no dates.
          git ls-files -z 'data/submissions/*/answers.jsonl' | while IFS= read -r -d '' file; do
            merged="$(git --literal-pathspecs log --first-parent -1 --format=%ct -- "$file")"
            touch -h -d "@$merged" "$file"
          done
          pediabench leaderboard data/submissions --out site \
            --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          echo "::$resume::"
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site

  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v5
