// One metric against one axis, with the likely ranges, the stalls and the target.
const MARKERS = [
  "m-5,0a5,5 0 1 0 10,0a5,5 0 1 0 -10,0",
  "m-4.5,-4.5h9v9h-9z",
  "m0,-6l6,10h-12z",
  "m0,-6l6,6l-6,6l-6,-6z",
  "m0,6l6,-10h-12z",
  "m-5,-5l10,10v-10l-10,10z",
];
const CROSS = "m-5,-5l10,10m0,-10l-10,10";
const STRETCH_MAX = 1.5;
const suited = [...axes].sort((a, b) => a.suits - b.suits);

// A sample has a series for each bottleneck. A grid shows the slice through the chosen point.
function seriesOf(x, each, chosen) {
  if (data.sampled) {
    const groups = new Map();
    for (const point of points.filter((one) => isKept(one) && !isInvalid(one))) {
      const [name] = causes(point);
      (groups.get(name) ?? groups.set(name, []).get(name)).push(point);
    }
    return [...groups].map(([name, members]) => ({ name, members }));
  }
  const held = axes.filter((axis) => axis !== x && axis !== each);
  const slice = points.filter((point) => held.every((axis) => axis.steps[point] === axis.steps[chosen]));
  if (!each) return [{ name: "", members: slice }];
  const stride = Math.ceil(each.values.length / MARKERS.length);
  return each.values.flatMap(([, text], step) =>
    step % stride === each.steps[chosen] % stride
      ? [{ name: `${each.name}=${text}`, members: slice.filter((point) => each.steps[point] === step) }]
      : []);
}

function acrossScale(axis, frame) {
  const straight = (value) => (axis.log ? Math.log(value) : value);
  const all = [...axis.values, ...axis.ticks].map(([value]) => straight(value));
  const [low, high] = [Math.min, Math.max].map((end) => all.reduce((a, b) => end(a, b)));
  const pad = axis.ordered ? 26 : frame.width / 8;
  return (value) => frame.left + pad + ((straight(value) - low) / (high - low || 1)) * (frame.width - frame.left - 2 * pad);
}

function levelsUpTo(highest) {
  const rough = (highest || 1) / 7;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough * 0.999);
  return Array.from({ length: Math.ceil((highest || 1) / step) + 1 }, (_, index) => index * step);
}

// The means and the target set the axis. A range may stretch it a little, and is cut off beyond that.
function upScale(metric, shown, goal) {
  const values = [...shown.map((point) => metric.means[point]), ...(goal ? [goal] : [])];
  const [low, high] = [Math.min, Math.max].map((end) => values.reduce((a, b) => end(a, b), values[0] ?? 0));
  if (metric.log_from && low > 0 && high > metric.log_from * low) {
    const [from, to] = [Math.floor(Math.log10(low)), Math.ceil(Math.log10(high))];
    const decades = Array.from({ length: to - from }, (_, index) => 10 ** (from + index));
    const levels = [...decades.flatMap((power) => (to - from < 4 ? [1, 2, 5] : [1]).map((one) => one * power)), 10 ** to];
    return { levels, share: (value) => (Math.log10(value) - from) / (to - from) };
  }
  const tops = shown.map((point) => Math.min(ends(metric, point)[1], STRETCH_MAX * high));
  const unit = metric.unit === "B" ? 2 ** 20 : 1;
  const levels = levelsUpTo(tops.reduce((a, b) => Math.max(a, b), high) / unit).map((level) => level * unit);
  return { levels, share: (value) => value / levels.at(-1) };
}

function drawChart(target, metric, axis, series, chosen) {
  const frame = { width: Math.max(chartView.clientWidth, 280), height: 360, left: 62, top: 14, bottom: 310 };
  const shown = (point) => has(metric, point);
  const goal = target.isSet && metric === target.metric ? target.value : 0;
  const { levels, share } = upScale(metric, series.flatMap((one) => one.members.filter(shown)), goal);
  const across = acrossScale(axis, frame);
  const up = (value) => frame.bottom - Math.min(Math.max(share(value), 0), 1) * (frame.bottom - frame.top);
  const text = (x, y, anchor, content) => shape("text", { x, y, "text-anchor": anchor }, content);
  const rule = (level, kind) => shape("path", { class: kind, d: `M${frame.left},${up(level)}H${frame.width}` });
  const parts = [text((frame.left + frame.width) / 2, frame.height - 8, "middle", axis.name)];
  for (const level of levels) parts.push(rule(level, "grid"), text(frame.left - 6, up(level) + 4, "end", number(level, metric, 3)));
  let taken = -Infinity;
  for (const [value, name] of [...axis.ticks].sort((a, b) => a[0] - b[0])) {
    const half = name.length * 4;
    const middle = Math.min(across(value), frame.width - half);
    if (middle - half < taken) continue;
    taken = middle + half;
    parts.push(text(middle, frame.bottom + 22, "middle", name));
  }
  if (goal) parts.push(rule(goal, "goal"), text(frame.left + 2, up(goal) - 5, "start", "target"));

  const dots = [];
  series.forEach(({ members }, index) => {
    const color = data.colors[index % MARKERS.length];
    // Series stand a little apart, so that their ranges do not hide each other.
    const shift = data.sampled ? 0 : (index - (series.length - 1) / 2) * 7;
    const paths = { line: "", range: "", beyond: "", stall: "", hollow: "", solid: "" };
    let pen = "M";
    for (const point of members.sort((a, b) => position(axis, a) - position(axis, b))) {
      const [x, y] = [across(position(axis, point)) + shift, up(shown(point) ? metric.means[point] : 0)];
      if (shown(point)) {
        if (axis.ordered && !data.sampled) paths.line += `${pen}${x},${y}`;
        paths.range += `M${x},${up(ends(metric, point)[0])}V${up(ends(metric, point)[1])}`;
        if (share(ends(metric, point)[1]) > 1) paths.beyond += `M${x - 4},${frame.top - 2}l4,-6l4,6`;
        paths[target.isSet && !target.meets(point) ? "hollow" : "solid"] += `M${x},${y}${MARKERS[index % MARKERS.length]}`;
      }
      if (!shown(point) && !isInvalid(point)) paths.stall += `M${x},${y}${CROSS}`;
      if (!isInvalid(point)) dots.push({ point, x, y });
      pen = shown(point) ? "L" : "M";
    }
    for (const [kind, d] of Object.entries(paths)) parts.push(shape("path", { class: kind, d, color }));
  });
  for (const { point, x, y } of dots) {
    if (point === chosen) parts.push(shape("circle", { cx: x, cy: y, r: 11 }));
    if (point === target.cheapest) parts.push(shape("text", { class: "star", x, y: y - 14, "text-anchor": "middle" }, "★"));
  }
  const onclick = ({ offsetX, offsetY }) => {
    const distance = (dot) => Math.hypot(dot.x - offsetX, dot.y - offsetY);
    if (dots.length > 0) show(dots.reduce((a, b) => (distance(b) < distance(a) ? b : a)).point, "chart");
  };
  const name = `${metric.name} by ${axis.name}. The table of points has the same figures.`;
  return shape("svg", { width: frame.width, height: frame.height, role: "img", "aria-label": name, onclick }, parts);
}

const chartView = document.getElementById("chart");

function renderChart(target, chosen) {
  const metric = named(metrics, view.get("y")) ?? target.metric;
  const x = named(axes, view.get("x")) ?? suited[0];
  const others = suited.filter((axis) => axis !== x);
  const each = named(others, view.get("each")) ?? others[0];
  const series = seriesOf(x, each, chosen);
  const key = (one, index) => element("span", {},
    shape("svg", { width: 16, height: 16, "aria-hidden": true },
      shape("path", { class: "solid", d: `M8,8${MARKERS[index % MARKERS.length]}`, color: data.colors[index % MARKERS.length] })),
    one.name);
  const held = data.sampled ? [] : others.filter((axis) => axis !== each).map((axis) => `${axis.name}=${label(axis, chosen)}`);
  chartView.replaceChildren(
    controls(
      menu("y", "Up", optionsOf([...new Set([target.metric, ...metrics])])),
      menu("x", "Across", optionsOf(suited)),
      !data.sampled && others.length > 1 && menu("each", "A line for each", optionsOf(others)),
    ),
    element("p", {}, element("strong", {}, titled(metric)), held.length > 0 && ` at ${held.join(" ")}, as in the chosen point`),
    element("div", { class: "legend" }, series.map((one, index) => one.name && key(one, index))),
    drawChart(target, metric, x, series, chosen),
    element("p", { class: "note" },
      metric.ranges ? "A bar is the likely range on a real host." : "A bar is the simulation's noise.",
      " An arrow means that it goes on, and ✕ is a stall or an overload.", target.isSet && " A hollow point misses the target, and ★ is the cheapest that meets it.",
      " Choose a point here or in the table."),
  );
}
