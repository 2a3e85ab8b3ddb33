// The target, the points that meet it, and the cheapest of them.
const MULTIPLES = {
  B: { KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 },
  us: { ms: 1e3, s: 1e6 },
  "1/s": { k: 1e3, M: 1e6 },
};
// What takes a host's memory counts first, and the other axes settle ties.
const COSTLY = ["memory.size", "nic.rx_ring"];
function weight(axis) {
  const place = COSTLY.findIndex((key) => axis.name.split(" / ").includes(key));
  return place < 0 ? COSTLY.length : place;
}
const byCost = axes.filter((axis) => axis.ordered).sort((a, b) => weight(a) - weight(b));

// NaN unless it is a number with the metric's unit, a multiple of that, or none.
function parseTarget(text, metric) {
  const [, digits, unit] = text.trim().match(/^((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*(.*)$/) ?? [];
  const units = new Map(Object.entries({ "": 1, [metric.unit]: 1, ...MULTIPLES[metric.unit] }));
  return Number(digits) * units.get(unit);
}

function readTarget() {
  const metric = named(metrics, view.get("metric")) ?? metrics[0];
  const text = view.get("target") ?? "";
  const value = parseTarget(text, metric);
  const atLeast = view.get("is") === "least" || (view.get("is") !== "most" && metric.more_is_better);
  const reaches = (figure) => (atLeast ? figure >= value : figure <= value);
  const meets = (point) => !data.bars[point] && judged(metric, point).every(reaches);
  const isOpen = (point) => !data.bars[point] && !meets(point) && !metric.judged[point] && noise(metric, point).some(reaches);
  const holds = (point) => meets(point) && ends(metric, point).every(reaches);

  const first = named([...byCost, ...metrics], view.get("by"));
  const costs = [...new Set([first, ...byCost])].filter(Boolean);
  const cost = (one, point) => (one.means ? (one.means[point] ?? Number.MAX_VALUE) : position(one, point));
  const order = (a, b) => costs.reduce((gap, one) => gap || cost(one, a) - cost(one, b), 0);
  const ranked = points.filter((point) => isKept(point) && meets(point)).sort(order);
  const [cheapest, safest] = [ranked[0], ranked.find(holds)];
  return { metric, text, value, isSet: Number.isFinite(value), atLeast, reaches, meets, isOpen, holds, costs, ranked, cheapest, safest };
}

// Why a point misses although its mean does not.
function excuse({ metric, reaches }, point) {
  if (!ran(point) || (has(metric, point) && !reaches(metric.means[point]))) return "";
  return ` (${data.bars[point]?.split(":")[0] ?? "within its bounds, or with a late softirq"})`;
}

// A point's standing in words, after a sign that needs no colour.
function standing(target, point) {
  if (!target.isSet) return "";
  if (target.isOpen(point)) return "undecided";
  if (!target.meets(point)) return `misses${excuse(target, point)}`;
  const doubt = target.holds(point) ? "" : ", but may miss";
  return (point === target.cheapest ? "★ cheapest" : "✓ meets") + doubt;
}

function verdict(target) {
  const { metric, ranked, cheapest, safest } = target;
  if (!target.text.trim()) return ["Type a target to mark the points that meet it."];
  if (!target.isSet) {
    const units = Object.keys(MULTIPLES[metric.unit] ?? {}).join(", ");
    return [`“${target.text}” is no value of ${titled(metric)}. Type a number such as 1.5, with no comma.`, units && ` It may end in ${units}.`];
  }
  const kept = points.filter(isKept);
  const among = `${kept.length} points${kept.length < points.length ? " that the filters keep" : ""}`;
  const link = (point) => element("button", { class: "link", onclick: () => show(point) }, place(point));
  const gives = (point) => ` with ${amount(metric.means[point], metric)}`;
  const count = kept.filter(target.isOpen).length;
  const open = count > 0 && ` At ${count} the noise leaves it open; --check adds the replications that decide it.`;
  if (cheapest === undefined) {
    const gap = (point) => Math.abs(metric.means[point] - target.value);
    const nearest = kept.filter((point) => has(metric, point)).sort((a, b) => gap(a) - gap(b))[0];
    return [`None of the ${among} meets it.`, nearest !== undefined && [" The nearest is ", link(nearest), gives(nearest), excuse(target, nearest), "."], open];
  }
  const lead = [`${ranked.length} of ${among} meet it. The cheapest is `, link(cheapest), gives(cheapest), ".", open];
  if (!metric.ranges?.[cheapest]) return lead;
  if (safest === cheapest) return [lead, " Its whole likely range meets the target."];
  const doubt = ` On a real host it may miss: its likely range is ${likely(metric, cheapest)}.`;
  if (safest === undefined) return [lead, doubt, " No point meets the target across its range."];
  return [lead, doubt, " The cheapest that meets it across its range is ", link(safest), "."];
}

// These two outlast a render, so that typing goes on and a screen reader hears the verdict.
const targetInput = element("input", {
  id: "pick-target",
  size: 9,
  autocomplete: "off",
  oninput: () => choose({ target: targetInput.value, point: "", rows: "" }),
});
const targetOutput = element("output", { id: "verdict" });
const [beforeInput, unitLabel, afterInput] = ["span", "span", "span"].map((tag) => element(tag, {}));
beforeInput.className = afterInput.className = "loose";
document.getElementById("target").append(controls(beforeInput, element("label", {}, unitLabel, targetInput), afterInput), targetOutput);

function renderTarget(target) {
  const ways = [["least", "at least"], ["most", "at most"]];
  beforeInput.replaceChildren(
    menu("metric", "Metric", optionsOf(metrics), { target: "", is: "", y: "" }),
    menu("is", "Must be", target.metric.more_is_better ? ways : ways.reverse()),
  );
  unitLabel.textContent = target.metric.unit ? `Target (${target.metric.unit})` : "Target";
  if (targetInput.value !== target.text) targetInput.value = target.text;
  const defaults = byCost.length > 0 ? byCost : [{ name: "the order of the points" }];
  afterInput.replaceChildren(menu("by", "Cheapest means the least", optionsOf([...defaults, ...metrics]), { point: "" }));
  targetOutput.replaceChildren(element("span", {}, verdict(target)));
}
