// The target, the points that meet it, and the cheapest of them.
// The spellings of the command line, each with the metric's units in one of it.
const THOUSANDS = { "": 1, k: 1e3, m: 1e6, g: 1e9, t: 1e12 };
const UNITS = {
  "Gbit/s": [/^([kmgt])(?:b|be|bits?)?(?:ps|\/s|\/sec)?$/, (prefix) => THOUSANDS[prefix] / 1e9],
  B: [/^([kmgt]?)(?:i|ib|b|bytes?)?$/, (prefix) => 1024 ** Object.keys(THOUSANDS).indexOf(prefix)],
  us: [/^([numµμ]?)s(?:ecs?)?$/, (prefix) => ({ n: 1e-3, m: 1e3, "": 1e6 })[prefix] ?? 1],
  "%": [/^()%$/, () => 1],
};
const COUNTS = [/^([kmg]?)(?:1?\/s)?$/, (prefix) => THOUSANDS[prefix]];
const EXAMPLES = { "Gbit/s": "110 or 110Gbps", B: "20 or 1.5GiB", us: "150, 150us or 1.5ms" };
// What takes a host's memory counts first, and the other axes settle ties.
const COSTLY = ["memory.size", "nic.rx_ring"];
function weight(axis) {
  const place = COSTLY.findIndex((key) => axis.name.split(" / ").includes(key));
  return place < 0 ? COSTLY.length : place;
}
const byCost = axes.filter((axis) => axis.ordered).sort((a, b) => weight(a) - weight(b));

// A bare number is in the unit that the page shows. The value is NaN if the text is no target.
function parseTarget(text, metric) {
  const [, sign, digits, typed] = text.trim().match(/^([<>]=?|[≤≥]|)\s*((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*(.*)$/) ?? [];
  const [pattern, scale] = UNITS[metric.unit] ?? COUNTS;
  const unit = (typed || unitOf(metric)).replaceAll(" ", "");
  // A capital B means bytes to some and nothing to others, unless all is in capitals.
  const mayBeBytes = metric.unit === "Gbit/s" && /^.B/.test(unit) && !unit.endsWith("BPS");
  const prefix = unit.toLowerCase().match(pattern)?.[1];
  const factor = unit === metric.unit ? 1 : prefix === undefined || mayBeBytes ? NaN : scale(prefix);
  return { value: Number((Number(digits) * factor).toPrecision(15)), sign: sign ?? "" };
}

function readTarget() {
  const metric = named(metrics, view.get("metric")) ?? metrics[0];
  const text = view.get("target") ?? "";
  const { value, sign } = parseTarget(text, metric);
  const chosen = view.get("is") === "least" || (view.get("is") !== "most" && metric.more_is_better);
  const atLeast = sign ? /[>≥]/.test(sign) : chosen;
  const reaches = (figure) => (figure === value ? !/^[<>]$/.test(sign) : atLeast ? figure > value : figure < value);
  const meets = (point) => !data.bars[point] && judged(metric, point).every(reaches);
  const isOpen = (point) => !data.bars[point] && !meets(point) && !metric.judged[point] && noise(metric, point).some(reaches);
  const holds = (point) => meets(point) && !data.dangers[point] && ends(metric, point).every(reaches);

  const first = named([...byCost, ...metrics], view.get("by"));
  const costs = [...new Set([first, ...byCost])].filter(Boolean);
  const cost = (one, point) => (one.means ? (one.means[point] ?? Number.MAX_VALUE) : position(one, point));
  const order = (a, b) => costs.reduce((gap, one) => gap || cost(one, a) - cost(one, b), 0);
  const ranked = points.filter((point) => isKept(point) && meets(point)).sort(order);
  const [cheapest, safest] = [ranked[0], ranked.find(holds)];
  return { metric, text, sign, value, isSet: Number.isFinite(value), atLeast, reaches, meets, isOpen, holds, costs, ranked, cheapest, safest };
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
  const doubt = target.holds(point) ? "" : `, but may ${data.dangers[point] ?? "miss"}`;
  return (point === target.cheapest ? "★ cheapest" : "✓ meets") + doubt;
}

function verdict(target) {
  const { metric, ranked, cheapest, safest } = target;
  if (!target.text.trim()) return ["Type a target to mark the points that meet it."];
  if (!target.isSet) return [`“${target.text}” is no value of ${titled(metric)}. Type it as in ${EXAMPLES[metric.unit] ?? "1.5 or 20k"}, with no comma.`];
  const goal = `${target.atLeast ? "at least" : "at most"} ${amount(target.value, metric)}`;
  const kept = points.filter(isKept);
  const among = `${kept.length} points${kept.length < points.length ? " that the filters keep" : ""}`;
  const link = (point) => element("button", { id: `link-${point}`, class: "link", onclick: () => show(point, "") }, place(point));
  const gives = (point) => ` with ${amount(metric.means[point], metric)}`;
  const count = kept.filter(target.isOpen).length;
  const open = count > 0 && ` The noise leaves ${count} undecided; --check adds the runs that decide it.`;
  if (cheapest === undefined) {
    const gap = (point) => Math.abs(metric.means[point] - target.value);
    const nearest = kept.filter((point) => has(metric, point)).sort((a, b) => gap(a) - gap(b))[0];
    return [`None of the ${among} meets it (${goal}).`, nearest !== undefined && [" The nearest is ", link(nearest), gives(nearest), excuse(target, nearest), "."], open];
  }
  const lead = [`${ranked.length} of ${among} meet it (${goal}). The cheapest is `, link(cheapest), gives(cheapest), "."];
  if (!metric.ranges?.[cheapest]) return [lead, open];
  if (safest === cheapest) return [lead, " Its whole likely range meets the target.", open];
  const doubt = data.dangers[cheapest]
    ? ` On a real host it may ${data.dangers[cheapest]}.`
    : ` On a real host it may miss: its likely range is ${likely(metric, cheapest)}.`;
  if (safest === undefined) return [lead, doubt, " No point meets the target across its range.", open];
  return [lead, doubt, " The cheapest that meets it across its range is ", link(safest), ".", open];
}

// These two outlast a render, so that typing goes on and a screen reader hears the verdict.
const targetInput = element("input", {
  id: "pick-target",
  size: 9,
  autocomplete: "off",
  oninput: () => choose({ target: targetInput.value, point: "", at: "", rows: "" }),
});
const targetOutput = element("output", { id: "verdict" });
const [beforeInput, unitLabel, afterInput] = ["span", "span", "span"].map((tag) => element(tag, {}));
beforeInput.className = afterInput.className = "loose";
document.getElementById("target").append(controls(beforeInput, element("label", {}, unitLabel, targetInput), afterInput), targetOutput);

// Each metric keeps its own target while another is looked at.
function swapTargets(from, to) {
  const swap = (part) => [[`${part}:${from}`, view.get(part)], [part, view.get(`${part}:${to}`)], [`${part}:${to}`, ""]];
  return { y: "", ...Object.fromEntries(["target", "is"].flatMap(swap)) };
}

function renderTarget(target) {
  const ways = [["least", "at least"], ["most", "at most"]];
  beforeInput.replaceChildren(
    menu("metric", "Metric", optionsOf(metrics), (name) => swapTargets(target.metric.name, name)),
    menu("is", "Must be", target.metric.more_is_better ? ways : ways.reverse(), () => ({ target: target.text.trim().slice(target.sign.length) })),
  );
  beforeInput.querySelector("#pick-is").value = target.atLeast ? "least" : "most";
  unitLabel.textContent = target.metric.unit ? `Target (${unitOf(target.metric)})` : "Target";
  if (targetInput.value !== target.text) targetInput.value = target.text;
  const defaults = byCost.length > 0 ? byCost : [{ name: "the order of the points" }];
  afterInput.replaceChildren(menu("by", "Cheapest means the least", optionsOf([...defaults, ...metrics]), () => ({ point: "", at: "" })));
  targetOutput.replaceChildren(element("span", {}, verdict(target)));
}
