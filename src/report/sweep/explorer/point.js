// One point: what limits it, which neighbours do better, and the command that runs it again.
function chosenPoint(target) {
  const point = Number(view.get("point")) - 1;
  return point in points ? point : (target.cheapest ?? data.best);
}

function show(point) {
  choose({ point: point + 1 });
  document.getElementById("point").focus();
  document.getElementById("point").scrollIntoView({ block: "nearest" });
}

// For each axis, the nearest value that alone would turn a miss into a pass.
function remedies(target, point) {
  return axes.flatMap((axis) => {
    const isInLine = (other) => axes.every((one) => one === axis || one.steps[other] === one.steps[point]);
    const distance = (other) => Math.abs(axis.steps[other] - axis.steps[point]);
    const [nearest] = points.filter((other) => target.meets(other) && isInLine(other)).sort((a, b) => distance(a) - distance(b));
    return nearest === undefined ? [] : [`${axis.name}=${label(axis, nearest)}`];
  });
}

const everyMetric = element("div", { class: "scroll" });
const pointView = element("div", {});
document.getElementById("point").append(pointView, element("details", {}, element("summary", {}, "Every metric of this point"), everyMetric));

function renderPoint(target, point) {
  const { metric } = target;
  const line = (id, title, ...text) => element("p", { id }, element("strong", {}, `${title}: `), text);
  const range = likely(metric, point) && `, likely ${likely(metric, point)}`;
  const meanings = causes(point).map((cause) => data.meanings[cause] ?? "Its values do not go together.");
  const better = target.isSet && !target.meets(point) && !data.sampled && remedies(target, point);
  const sets = axes.map((axis) => axis.sets[axis.steps[point]]);
  pointView.replaceChildren(element("div", {},
    element("h3", {}, place(point)),
    line("point-value", titled(metric), estimate(metric, point), range, target.isSet && ` (${standing(target, point)})`),
    line("point-limit", "Bottleneck", element("code", {}, limits[point]), ` ${meanings.join(" ")} ${data.evidence[point]}`),
    data.bars[point] && ran(point) && line("point-bar", "It meets no target", `${data.bars[point]}.`),
    data.cliffs[point] && line("point-cliff", "Near a cliff", `${data.cliffs[point]}.`),
    better && line("point-remedy", "One change that meets the target", better.join(", or ") || "none in this sweep", "."),
    element("div", { class: "command" },
      element("pre", {}, [data.command, ...sets].join(" ") + data.endings[point]),
      element("button", { type: "button", "aria-live": "polite" }, "Copy")),
  ));
  const cell = (text) => element("td", { class: "number" }, text);
  const row = (one) => element("tr", { title: one.meaning }, element("td", {}, titled(one)), cell(estimate(one, point)));
  everyMetric.replaceChildren(element("table", {}, element("tbody", {}, metrics.map(row))));
}
