// What the reader has chosen. It lives in the URL, by name, so that a link gives the same view.
let view = new URLSearchParams(location.hash.slice(1));

// An empty value goes back to the default.
function choose(changes) {
  for (const [name, value] of Object.entries(changes)) {
    if (value) view.set(name, value);
    else view.delete(name);
  }
  history.replaceState(null, "", `#${view}`);
  render();
}

// A menu for the part of the view with this name. Options are [value, text], the default first.
// `also` gives what else changes with it.
function menu(name, title, options, also = () => ({})) {
  const select = element(
    "select",
    { id: `pick-${name}`, onchange: () => choose({ ...also(select.value), [name]: select.selectedIndex ? select.value : "" }) },
    options.map(([value, text]) => element("option", { value }, text ?? value)),
  );
  select.selectedIndex = Math.max(options.findIndex(([value]) => value === view.get(name)), 0);
  return element("label", {}, title, select);
}
const optionsOf = (list) => list.map((one) => [one.name]);
const controls = (...parts) => element("div", { class: "controls" }, parts);
