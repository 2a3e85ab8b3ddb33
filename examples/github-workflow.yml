# Fails a pull request that makes a host's configuration worse, or misses one of its checks.
#
# Copy this file to .github/workflows/, keep the scenario with its [sweep] and [[check]] parts in
# host.toml, and set the repository variables RXSIM_GIT and RXSIM_REV to the URL of rxsim's git
# repository and to a commit of it. One commit keeps both sweeps on the same model.
name: capacity

on:
  pull_request:

permissions:
  contents: read

jobs:
  sweep:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4

      - name: Check out the configuration before the change
        uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base

      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/rxsim
          key: rxsim-${{ runner.os }}-${{ runner.arch }}-${{ vars.RXSIM_REV }}

      - name: Install rxsim
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          RXSIM_GIT: ${{ vars.RXSIM_GIT }}
          RXSIM_REV: ${{ vars.RXSIM_REV }}
        run: |
          rustup update stable
          cargo +stable install --locked --git "$RXSIM_GIT" --rev "$RXSIM_REV" rxsim

      # Exit code 1 is let through, so that a change which mends a missed check can pass.
      - name: Sweep the configuration before the change
        run: rxsim sweep base/host.toml --out output/before || [ $? -eq 1 ]

      - name: Sweep the change, and hold it against its checks and the baseline
        run: rxsim sweep host.toml --baseline output/before --tolerance 2% --out output/after

      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('output/after/summary.md') != '' }}
        run: cat output/after/summary.md >>"$GITHUB_STEP_SUMMARY"

      - name: Keep report.html, the plots, results.csv and junit.xml
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: sweep
          path: output/after
