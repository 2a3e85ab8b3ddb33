// Draws everything anew from the view. The keyboard stays where it was, and so does the page under it.
function render() {
  const focused = document.activeElement.id;
  const top = () => document.getElementById(focused)?.getBoundingClientRect().top;
  const before = top();
  readFilters();
  const target = readTarget();
  const point = chosenPoint(target);
  renderTarget(target);
  renderPoint(target, point);
  renderChart(target, point ?? data.best);
  (view.get("at") === "chart" ? chartView : document.getElementById("target")).after(panel);
  renderTable(target, point);
  document.getElementById(focused)?.focus({ preventScroll: true });
  scrollBy(0, top() - before || 0);
}

addEventListener("hashchange", () => {
  view = new URLSearchParams(location.hash.slice(1));
  render();
});
// A phone fires this when its keyboard opens, too.
let width = innerWidth;
addEventListener("resize", () => {
  if (width !== innerWidth) render();
  width = innerWidth;
});
// Following a link of the contents would replace the view in the URL.
for (const link of document.querySelectorAll("nav a")) {
  link.onclick = (event) => {
    event.preventDefault();
    const heading = document.querySelector(link.hash);
    heading.tabIndex = -1;
    heading.focus();
    heading.scrollIntoView();
  };
}
render();
