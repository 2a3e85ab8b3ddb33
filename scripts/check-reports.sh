#!/usr/bin/env bash
# Makes a report of each kind in output/pages/, and drives it in Chromium and Firefox. Given reports,
# it checks those instead: offline, on a phone, in both themes and by keyboard.
#
# Usage: scripts/check-reports.sh [REPORT.html...]
# RXSIM names the program if it is not the release build, and CHROMIUM the browser.
set -euo pipefail
root=$(dirname "$0")/..

[ -x "$root/.venv/bin/pip" ] || python3 -m venv "$root/.venv"
"$root/.venv/bin/pip" install --quiet playwright marionette_driver setuptools pytest

tests=("$root/tests/pages")
[ $# -eq 0 ] || tests=("$root/tests/pages/test_every_page.py" "${@/#/--report=}")
exec "$root/.venv/bin/pytest" --quiet -p no:cacheprovider "${tests[@]}"
