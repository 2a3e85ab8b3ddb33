// Draws one metric against one axis, and shows every value of the chosen point.
// Text goes in only as text nodes, since labels come from the user.
(() => {
  "use strict";
  const data = JSON.parse(document.getElementById("sweep-data").textContent);
  const { axes, metrics, limits } = data;
  const points = limits.map((_, point) => point);
  const frame = { width: 880, height: 400, left: 78, right: 850, top: 14, bottom: 345 };
  const state = { metric: 0, x: 0, each: axes.length > 1 ? 1 : -1, point: data.best };
  let drawn = [];

  function fill(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    for (const child of children.flat()) node.append(child);
    return node;
  }
  const element = (tag, attributes, ...children) =>
    fill(document.createElement(tag), attributes, children);
  const shape = (tag, attributes, ...children) =>
    fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

  const number = (value) =>
    value.toLocaleString("en", {
      maximumSignificantDigits: 4,
      notation: Math.abs(value) >= 1e5 ? "compact" : "standard",
    });
  const titled = (metric) => (metric.unit ? `${metric.name} (${metric.unit})` : metric.name);
  const position = (axis, point) => axis.values[axis.steps[point]][0];
  const label = (axis, point) => axis.values[axis.steps[point]][1];
  const estimate = (metric, point) =>
    metric.means[point] === null ? "-" : `${number(metric.means[point])} ± ${number(metric.ci95[point])}`;

  function menu(id, title, options, chosen, choose) {
    const select = element("select", { id }, options.map((text) => element("option", {}, text)));
    select.selectedIndex = chosen;
    select.onchange = () => {
      choose(select.selectedIndex);
      render();
      document.getElementById(id).focus();
    };
    return element("label", {}, title, select);
  }

  function viewControls() {
    const names = axes.map((axis) => axis.name);
    const controls = [
      menu("pick-metric", "Metric", metrics.map((metric) => metric.name), state.metric, (index) => {
        state.metric = index;
      }),
      menu("pick-x", "Across", names, state.x, (index) => {
        if (state.each === index) state.each = state.x;
        state.x = index;
      }),
    ];
    if (!data.sampled && axes.length > 1) {
      controls.push(menu("pick-each", "A line for each", ["(one line)", ...names], state.each + 1, (index) => {
        if (state.x === index - 1) state.x = state.each < 0 ? index % axes.length : state.each;
        state.each = index - 1;
      }));
    }
    return controls;
  }

  function pointControls() {
    if (data.sampled) {
      const input = element("input", { id: "pick-point", type: "number", min: 1, max: points.length, value: state.point + 1 });
      input.onchange = () => {
        state.point = Math.min(Math.max(Math.round(input.value) || 1, 1), points.length) - 1;
        render();
        document.getElementById("pick-point").focus();
      };
      return [element("label", {}, "Point", input)];
    }
    return axes.map((axis, index) =>
      menu(`pick-value-${index}`, axis.name, axis.values.map(([, text]) => text), axis.steps[state.point], (step) => {
        const wanted = axes.map((other) => (other === axis ? step : other.steps[state.point]));
        state.point = points.find((point) => axes.every((other, at) => other.steps[point] === wanted[at]));
      }));
  }

  // A sample is coloured by bottleneck. A grid shows the slice through the chosen point.
  function seriesShown() {
    if (data.sampled) {
      return data.bottlenecks.map((name, index) => ({ name, points: points.filter((point) => limits[point] === index) }));
    }
    const held = axes.filter((_, index) => index !== state.x && index !== state.each);
    const slice = points.filter((point) => held.every((axis) => axis.steps[point] === axis.steps[state.point]));
    const each = axes[state.each];
    if (!each) return [{ name: "", points: slice }];
    const stride = Math.ceil(each.values.length / data.colors.length);
    return each.values.flatMap(([, text], step) =>
      step % stride === each.steps[state.point] % stride
        ? [{ name: `${each.name} = ${text}`, points: slice.filter((point) => each.steps[point] === step) }]
        : []);
  }

  function horizontalScale(axis) {
    const straight = (value) => (axis.log ? Math.log(value) : value);
    const all = [...axis.values, ...axis.ticks].map(([value]) => straight(value));
    const [low, high] = [Math.min, Math.max].map((end) => all.reduce((a, b) => end(a, b)));
    const pad = axis.ordered ? 20 : 120;
    return (value) => frame.left + pad + ((straight(value) - low) / (high - low || 1)) * (frame.right - frame.left - 2 * pad);
  }

  function verticalTicks(highest) {
    const rough = (highest || 1) / 6;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough * 0.999);
    return Array.from({ length: Math.ceil((highest || 1) / step) + 1 }, (_, index) => index * step);
  }

  function chart(series) {
    const [metric, axis] = [metrics[state.metric], axes[state.x]];
    const ran = (point) => metric.means[point] !== null;
    const tops = series.flatMap((one) => one.points).map((point) => metric.means[point] + metric.ci95[point]);
    const levels = verticalTicks(tops.reduce((a, b) => Math.max(a, b), 0));
    const across = horizontalScale(axis);
    const up = (value) => frame.bottom - (Math.max(value, 0) / levels.at(-1)) * (frame.bottom - frame.top);
    const text = (x, y, anchor, content, more = {}) => shape("text", { x, y, "text-anchor": anchor, ...more }, content);
    const parts = [
      text((frame.left + frame.right) / 2, frame.height - 10, "middle", axis.name),
      text(-(frame.top + frame.bottom) / 2, 14, "middle", titled(metric), { transform: "rotate(-90)" }),
    ];
    for (const level of levels) {
      parts.push(shape("path", { d: `M${frame.left},${up(level)}H${frame.right}`, stroke: "#e1e5ea" }));
      parts.push(text(frame.left - 8, up(level) + 4, "end", number(level)));
    }
    let taken = -Infinity;
    for (const [value, name] of [...axis.ticks].sort((a, b) => a[0] - b[0])) {
      const half = name.length * 4;
      if (across(value) - half < taken) continue;
      taken = across(value) + half;
      parts.push(text(across(value), frame.bottom + 20, "middle", name));
    }

    drawn = [];
    series.forEach((one, index) => {
      const stroke = data.colors[index % data.colors.length];
      let [line, bars, dots, pen] = ["", "", "", "M"];
      for (const point of one.points.sort((a, b) => position(axis, a) - position(axis, b))) {
        if (!ran(point)) {
          pen = "M";
          continue;
        }
        const [mean, half] = [metric.means[point], metric.ci95[point]];
        const [x, y] = [across(position(axis, point)), up(mean)];
        line += `${pen}${x},${y}`;
        bars += `M${x},${up(mean - half)}V${up(mean + half)}`;
        dots += `M${x},${y}h0`;
        pen = "L";
        drawn.push({ point, x, y });
      }
      if (axis.ordered && !data.sampled) parts.push(shape("path", { d: line, stroke, fill: "none", "stroke-width": 2 }));
      parts.push(shape("path", { d: bars, stroke, opacity: 0.6 }));
      parts.push(shape("path", { d: dots, stroke, "stroke-linecap": "round", "stroke-width": one.points.length > 200 ? 3 : 8 }));
    });
    const chosen = drawn.find((dot) => dot.point === state.point);
    if (chosen) parts.push(shape("circle", { cx: chosen.x, cy: chosen.y, r: 9, fill: "none", stroke: "#1c2128", "stroke-width": 2 }));
    const viewBox = `0 0 ${frame.width} ${frame.height}`;
    const svg = shape("svg", { viewBox, role: "img", "aria-label": `${metric.name} by ${axis.name}` }, parts);
    svg.onclick = (event) => chooseNearest(svg, event);
    return svg;
  }

  function chooseNearest(svg, event) {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    const distance = (dot) => Math.hypot(dot.x - at.x, dot.y - at.y);
    if (drawn.length > 0) state.point = drawn.reduce((a, b) => (distance(b) < distance(a) ? b : a)).point;
    render();
  }

  const view = element("div", {});
  const values = element("div", { class: "scroll" });
  document.getElementById("explorer").append(view, element("details", {}, element("summary", {}, "Every metric of this point"), values));

  function render() {
    const { point } = state;
    const [series, metric] = [seriesShown(), metrics[state.metric]];
    const key = (one, index) =>
      element("span", {}, element("i", { style: `background: ${data.colors[index % data.colors.length]}` }), one.name);
    const place = axes.map((axis) => `${axis.name} = ${label(axis, point)}`).join(", ");
    const reading = limits[point] === null
      ? "invalid; results.csv says why"
      : `${metric.name} ${estimate(metric, point)}, limited by ${data.bottlenecks[limits[point]]}`;
    view.replaceChildren(
      element("div", { class: "controls" }, viewControls()),
      element("div", { class: "legend" }, series.filter((one) => one.name).map(key)),
      element("div", { class: "scroll" }, chart(series)),
      element("p", { class: "note" }, `${metric.meaning}. Click a point, or choose one here.`),
      element("div", { class: "controls" }, pointControls()),
      element("output", {}, `${place}: ${reading}`),
    );
    const row = (one) =>
      element("tr", { title: one.meaning }, element("td", {}, titled(one)), element("td", { class: "number" }, estimate(one, point)));
    values.replaceChildren(element("table", {}, element("tbody", {}, metrics.map(row))));
  }
  render();
})();
