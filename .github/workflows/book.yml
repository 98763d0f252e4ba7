# Before the first run, set the source to "GitHub Actions" under the repository's Settings, Pages.
name: Check and publish the book

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04 # It has both browsers, which Ubuntu's apt-get offers only as snaps.
    timeout-minutes: 90
    permissions:
      contents: read
      pages: read
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: | # The last is the default.
            3.13
            3.11
          cache: pip
      - run: .ci/run
      - if: github.event_name == 'push'
        id: site
        uses: actions/configure-pages@v6
      # The tests install from a site on this machine. The published one names its own addresses.
      - if: github.event_name == 'push'
        run: make book
        env:
          BOOK_SITE: ${{ steps.site.outputs.base_url }}
          BOOK_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  publish:
    if: github.event_name == 'push'
    needs: check
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v5
