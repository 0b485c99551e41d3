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
          sparse-checkout: data/submissions
          persist-credentials: false
      - name: Verify each submission that changed
        run: |
          # A submission's text is printed, and must not be taken for workflow commands.
          echo "::stop-commands::$(openssl rand -hex 16)"
          git -C untrusted diff --name-only --no-renames -z HEAD^ HEAD -- data/submissions |
            cut -z -d/ -f1-3 | sort -zu >changed
          status=0
          while IFS= read -r -d '' name; do
            path="$(pwd -P)/untrusted/$name"
            if [ "$(realpath -m "$path")" != "$path" ]; then
              echo "$name is a link, or lies behind one."
              status=1
            elif [ "$name" = data/submissions/.pediabench-files ]; then
              continue # `calibrate` leaves it beside its table
            elif [ -e "$path" ] && [ "$name" != data/submissions/difficulty.json ]; then
              pediabench verify "$path" || status=1
            fi
          done <changed
          exit "$status"

  # A submission that does not verify is listed on the site, and the command still exits with 0.
  build:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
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
          weights=()
          if [ -f data/submissions/difficulty.json ]; then
            weights=(--difficulty data/submissions/difficulty.json)
          fi
          pediabench leaderboard data/submissions --out site "${weights[@]}" \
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
