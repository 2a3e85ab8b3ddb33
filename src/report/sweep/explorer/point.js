// One point: what limits it, which neighbours do better, and the command that runs it again.
// It is undefined if the filters keep none.
function chosenPoint(target) {
  const wanted = [Number(view.get("point")) - 1, target.cheapest, data.best];
  return wanted.find((point) => point in points && isListed(target, point)) ?? points.find((point) => isListed(target, point));
}

// The panel opens where the reader is: under the target, the chart or the point's row.
function show(point, at) {
  choose({ point: point + 1, at });
  if (at !== "table") panel.scrollIntoView({ block: "nearest" });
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
const panel = document.getElementById("point");
panel.append(pointView, element("details", {}, element("summary", {}, "Every metric of this point"), everyMetric));

function renderPoint(target, point) {
  panel.hidden = point === undefined;
  if (panel.hidden) return;
  const { metric } = target;
  const line = (id, title, ...text) => element("p", { id }, element("strong", {}, `${title}: `), text);
  const figure = (one) => [estimate(one, point), likely(one, point) && `, likely ${likely(one, point)}`];
  const charted = named(metrics, view.get("y")) ?? metric;
  const meanings = causes(point).map((cause) => data.meanings[cause] ?? "Its values do not go together.");
  const better = target.isSet && !target.meets(point) && !data.sampled && remedies(target, point);
  const sets = axes.map((axis) => axis.sets[axis.steps[point]]);
  pointView.replaceChildren(element("div", {},
    element("h3", { title: axes.map((axis) => `${axis.name}: ${axis.meaning}`).join("\n") }, place(point)),
    line("point-value", titled(metric), ...figure(metric), target.isSet && ` (${standing(target, point)})`),
    charted !== metric && line("point-charted", titled(charted), ...figure(charted)),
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
