// Draws everything anew from the view, and keeps the keyboard where it was.
function render() {
  const focused = document.activeElement.id;
  readFilters();
  const target = readTarget();
  const point = chosenPoint(target);
  renderTarget(target);
  renderPoint(target, point);
  renderChart(target, point);
  renderTable(target, point);
  document.getElementById(focused)?.focus({ preventScroll: true });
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
