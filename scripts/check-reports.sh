#!/usr/bin/env bash
# Opens each report in headless Chromium, in a frame as narrow as a phone. Fails if a page logs
# anything to the console, asks for anything outside its own file, or is wider than the frame.
#
# Usage: scripts/check-reports.sh REPORT.html...
# CHROMIUM names the browser if it is not `chromium` on PATH.
set -euo pipefail

browser=${CHROMIUM:-chromium}
if [ $# -eq 0 ]; then
    echo "usage: $0 REPORT.html..." >&2
    exit 2
fi
if ! command -v "$browser" >/dev/null; then
    echo "error: cannot find $browser; install Chromium or set CHROMIUM" >&2
    exit 2
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cat >"$scratch/frame.html" <<'HTML'
<!DOCTYPE html>
<script>
function inspect(page) {
  const root = page.documentElement;
  const policy = page.querySelector('meta[http-equiv="Content-Security-Policy"]');
  // Under this policy the browser logs each request that it refuses.
  if (!policy?.content.startsWith("default-src 'none'")) console.error("the page may load other files");
  if (!page.querySelector("h1") || !page.querySelector("footer")) console.error("the page is not whole");
  for (const part of page.querySelectorAll("details")) part.open = true;
  if (root.scrollWidth > root.clientWidth) console.error(`the page is ${root.scrollWidth} pixels wide`);
  document.title = "inspected";
}
</script>
<iframe src="report.html" width="375" height="700" onload="inspect(this.contentDocument)"></iframe>
HTML

flags=(
    --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --host-resolver-rules="MAP * ~NOTFOUND"
    --allow-file-access-from-files --user-data-dir="$scratch/profile"
    --enable-logging=stderr --virtual-time-budget=2000 --dump-dom
)
# Chromium does not start as root with its sandbox.
if [ "$(id -u)" -eq 0 ]; then
    flags+=(--no-sandbox)
fi

status=0
for report in "$@"; do
    # A copy, so that it cannot lean on the files beside it.
    cp -- "$report" "$scratch/report.html" || exit 2
    timeout 120 "$browser" "${flags[@]}" "file://$scratch/frame.html" \
        >"$scratch/dom" 2>"$scratch/log" || true
    if grep ':CONSOLE' "$scratch/log" >&2; then
        echo "FAILED $report"
        status=1
    elif ! grep -q '<title>inspected</title>' "$scratch/dom"; then
        tail -n 5 "$scratch/log" >&2
        echo "FAILED $report: the browser did not open it"
        status=1
    else
        echo "ok $report"
    fi
done
exit $status
