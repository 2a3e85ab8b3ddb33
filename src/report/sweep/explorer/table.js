// The table of points, with its filters and its order.
const ROWS_STEP = 100;
// An axis with more values than this is filtered by a bound, and not by one value.
const VALUES_MAX = 24;
const isBounded = (axis) => axis.ordered && axis.values.length > VALUES_MAX;
const allCauses = [...new Set(points.flatMap(causes))].sort();

// Whether the filters on the axes and the bottleneck keep a point. One that names nothing is ignored.
let isKept;
function readFilters() {
  const tests = axes.flatMap((axis) => {
    const [wanted] = axis.values.find(([, text]) => text === view.get(axis.name)) ?? [];
    if (wanted === undefined) return [];
    return [(point) => (isBounded(axis) ? position(axis, point) <= wanted : position(axis, point) === wanted)];
  });
  if (allCauses.includes(view.get("limit"))) tests.push((point) => causes(point).includes(view.get("limit")));
  isKept = (point) => tests.every((test) => test(point));
}

function isListed(target, point) {
  const only = { meet: target.meets, hold: target.holds, miss: (one) => !target.meets(one) };
  return isKept(point) && (!target.isSet || !Object.hasOwn(only, view.get("only")) || only[view.get("only")](point));
}

function columnsOf(target) {
  const { metric } = target;
  const figure = (one) => ({
    name: one.name,
    title: titled(one),
    text: (point) => estimate(one, point),
    rank: (point) => (has(one, point) ? one.means[point] : null),
  });
  const rank = new Map(target.ranked.map((point, place) => [point, place]));
  const cliff = (point) => (data.cliffs[point] && ran(point) ? " (cliff)" : "");
  const shown = new Set([metric, named(metrics, view.get("y")), target.costs[0]]);
  return [
    target.isSet && { name: "target", isText: true, text: (point) => standing(target, point), rank: (point) => rank.get(point) ?? null },
    ...axes.map((axis) => ({ name: axis.name, text: (point) => label(axis, point), rank: (point) => position(axis, point) })),
    figure(metric),
    metric.ranges && { name: "likely", text: (point) => likely(metric, point) + cliff(point), rank: (point) => metric.ranges[point]?.[0] ?? null },
    ...[...shown].slice(1).filter((one) => one?.means).map(figure),
    { name: "bottleneck", isText: true, text: (point) => limits[point], rank: (point) => limits[point] },
  ].filter(Boolean);
}

function renderTable(target, chosen) {
  const columns = columnsOf(target);
  const sort = view.get("sort") ?? "";
  const by = named(columns, sort.replace(/^-/, "")) ?? columns[0];
  const sign = sort === `-${by.name}` ? -1 : 1;
  // Points with no figure come last either way.
  const order = (a, b) => {
    const [first, second] = [by.rank(a), by.rank(b)];
    return first === second ? 0 : first === null ? 1 : second === null ? -1 : first < second ? -sign : sign;
  };
  const rows = points.filter((point) => isListed(target, point)).sort(order);
  const count = Math.max(Number(view.get("rows")) || 0, ROWS_STEP);

  const heading = (column) => {
    const [isSorted, next] = [column === by, column === by && sign > 0 ? `-${column.name}` : column.name];
    const button = element("button", { id: `sort-${column.name}`, class: "link", onclick: () => choose({ sort: next }) },
      column.title ?? column.name, isSorted && (sign > 0 ? "\u00a0▲" : "\u00a0▼"));
    const direction = isSorted ? (sign > 0 ? "ascending" : "descending") : "none";
    return element("th", { class: column.isText ? "" : "number", "aria-sort": direction }, button);
  };
  const cell = (point) => (column) => {
    const text = column.text(point);
    const content = column.name === "bottleneck" ? element("button", { id: `open-${point}`, class: "link", onclick: () => show(point, "table") }, text) : text;
    return element("td", { class: column.isText ? "" : "number", "data-label": column.name }, content);
  };
  const row = (point) => [
    element("tr", { class: target.meets(point) ? "meets" : "", "aria-current": point === chosen }, columns.map(cell(point))),
    point === chosen && view.get("at") === "table" && element("tr", { class: "panel" }, element("td", { colspan: columns.length }, panel)),
  ];
  const filter = (axis) =>
    menu(axis.name, isBounded(axis) ? `${axis.name}, at most` : axis.name, [["", "any"], ...axis.values.map(([, text]) => [text])]);
  const standings = [["", "any"], ["meet", "meets"], ...(target.metric.ranges ? [["hold", "meets across its range"]] : []), ["miss", "misses"]];
  const more = element("button", { id: "more", onclick: () => choose({ rows: count + ROWS_STEP }) }, "Show more");
  document.getElementById("points").replaceChildren(
    controls(target.isSet && menu("only", "target", standings), axes.map(filter), menu("limit", "bottleneck", [["", "any"], ...allCauses.map((one) => [one])])),
    element("p", { id: "count", class: "note" },
      `${Math.min(count, rows.length)} of ${rows.length} points. A heading sorts them, and a bottleneck opens its point. `,
      "± is the simulation's noise.", target.metric.ranges && " “likely” is the range on a real host."),
    element("div", { class: "scroll" }, element("table", { class: "cards" },
      element("thead", {}, element("tr", {}, columns.map(heading))),
      element("tbody", {}, rows.slice(0, count).map(row)))),
    element("p", {}, rows.length > count && more),
  );
}
