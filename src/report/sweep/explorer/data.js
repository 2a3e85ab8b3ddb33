// The sweep's points, and how their figures read.
// Text goes into the page only as text nodes, since labels come from the user.
const data = JSON.parse(document.getElementById("sweep-data").textContent);
const { axes, metrics, limits } = data;
// JSON holds an infinity as null.
for (const metric of metrics) {
  for (const both of [...(metric.ranges ?? []), ...Object.values(metric.judged)]) both?.forEach((end, at) => (both[at] = end ?? Infinity));
}
const points = limits.map((_, point) => point);

const named = (list, name) => list.find((one) => one.name === name);
const position = (axis, point) => axis.values[axis.steps[point]][0];
const label = (axis, point) => axis.values[axis.steps[point]][1];
const place = (point) => axes.map((axis) => `${axis.name}=${label(axis, point)}`).join(" ");
const causes = (point) => limits[point].split(" + ");
const isInvalid = (point) => limits[point] === "invalid";
const stalls = (point) => causes(point)[0] === "stall";
const ran = (point) => !isInvalid(point) && !stalls(point);
// An overloaded point has no latency.
const has = (metric, point) => ran(point) && metric.means[point] !== null;

// Sizes are shown and typed in MiB.
const unitOf = (metric) => (metric.unit === "B" ? "MiB" : metric.unit);
const titled = (metric) => (metric.unit ? `${metric.name} (${unitOf(metric)})` : metric.name);
function number(value, metric, digits = 4) {
  if (value === Infinity) return "no limit";
  if (metric?.unit === "B") return number(value / 2 ** 20, null, digits);
  const notation = Math.abs(value) >= 1e5 ? "compact" : "standard";
  return value.toLocaleString("en", { maximumSignificantDigits: digits, notation }).replace(/B$/, "G");
}
const amount = (value, metric) => `${number(value, metric)} ${unitOf(metric)}`.trim();

// The mean of runs that stalled and runs that did not is no result, so it is not shown as one.
function estimate(metric, point) {
  if (!has(metric, point)) return isInvalid(point) ? "invalid" : stalls(point) ? "stalls" : "overloaded";
  return `${number(metric.means[point], metric)} ± ${number(metric.ci95[point], metric)}`;
}
function likely(metric, point) {
  const range = metric.means[point] === null ? null : metric.ranges?.[point];
  // The 0 of a run that stalled is no low figure.
  const text = (end) => (end === 0 && data.dangers[point] === "stall" ? "a stall" : number(end, metric, 3));
  return [...new Set(range?.map(text))].join(" to ");
}
const noise = (metric, point) => [-1, 1].map((side) => Math.max(metric.means[point] + side * metric.ci95[point], 0));
// The likely range or, in a sweep that has none, the interval of the noise.
const ends = (metric, point) => metric.ranges?.[point] ?? noise(metric, point);
// What rxsim's judge found across the noise, the scenario's bounds and a late softirq.
const judged = (metric, point) => metric.judged[point] ?? noise(metric, point);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child) node.append(child);
  return node;
}
const element = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const shape = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
