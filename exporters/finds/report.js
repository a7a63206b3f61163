// Draws the plots of report.html from the data that report.py has put in it.
"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const [INK, CLAY, BLUE, LINE] = ["#1f2730", "#a8502a", "#44546a", "#e8eaed"];
const colour = (code) => data.colours[code && 1 + ((code - 1) % (data.colours.length - 1))];
// Plotly reads some HTML in its labels, and a table's text must stay text.
const text = (words) => String(words).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const short = (words) => text(words.length > 24 ? `${words.slice(0, 23)}…` : words);
const axis = (title, more) => ({ title: { text: title, standoff: 6 }, gridcolor: LINE, zeroline: false, automargin: true, ...more });

function draw(id, traces, layout, hasTools = false) {
  const usual = { margin: { l: 40, r: 10, t: 8, b: 36 }, font: { family: "system-ui, sans-serif", size: 12, color: INK }, showlegend: false };
  const config = { responsive: true, displaylogo: false, displayModeBar: hasTools && "hover", modeBarButtons: [["toImage"]] };
  return Plotly.react(id, traces, { ...usual, ...layout }, config);
}

function offer(id, names, onChoice) {
  byId(id).replaceChildren(...names.map((name) => new Option(name)));
  byId(id).onchange = () => onChoice(byId(id).selectedIndex);
}

function showSite() {
  const strays = new Set(data.strays);
  const everything = data.names.map((_, find) => find).filter((find) => !strays.has(find));
  const places = (finds, along) => finds.map((find) => data.points[along][find]);
  const sorted = (along) => Float64Array.from(places(everything, along)).sort();
  const focuses = [["The whole site", () => true]];
  for (const { title, names, codes } of data.colourings.slice(0, 2))
    names.forEach((name, code) => code && focuses.push([title === "Unit" ? `Unit ${name}` : name, (find) => codes[find] === code]));
  const slices = [Infinity, ...[0.1, 0.25, 0.5, 1, 5].map((metres) => Math.round((100 * metres) / data.metres) / 100)];
  const hidden = new Set();
  let through = [0, 1].map((along) => sorted(along)[everything.length >> 1]);

  function groups(isShown) {
    const { names, codes } = data.colourings[byId("colouring").selectedIndex];
    const found = names.map((name, code) => ({ name, code, finds: [] }));
    everything.filter(focuses[byId("focus").selectedIndex][1]).filter(isShown).forEach((find) => found[codes[find]].finds.push(find));
    return found.filter((group) => group.finds.length);
  }

  // One trace with a colour for each find stays quick, however many clusters there are.
  function cloud(type, axes, size, isShown = () => true) {
    const shown = groups(isShown).filter((group) => !hidden.has(group.code));
    const finds = shown.flatMap((group) => group.finds);
    const trace = { type, mode: "markers", hoverinfo: "text", customdata: finds };
    trace.text = shown.flatMap((group) => group.finds.map((find) => `${text(data.names[find])}<br>${text(group.name)}`));
    trace.marker = { size, line: { width: 0 }, color: shown.flatMap((group) => group.finds.map(() => colour(group.code))) };
    axes.forEach((along, at) => (trace["xyz"[at]] = places(finds, along)));
    return trace;
  }

  function drawFlat() {
    const half = slices[byId("slice").selectedIndex] / 2, size = everything.length > 20000 ? 2 : 3.5;
    const frame = (across, up) => ({ xaxis: axis(data.axes[across]), yaxis: axis(data.axes[up], { scaleanchor: "x" }) });
    const band = (ours, other, at) => ({
      type: "rect", fillcolor: CLAY, opacity: 0.15, line: { width: 0 }, [`${other}ref`]: "paper",
      [`${ours}0`]: at - half, [`${ours}1`]: at + half, [`${other}0`]: 0, [`${other}1`]: 1,
    });
    const shapes = half < Infinity ? [band("x", "y", through[0]), band("y", "x", through[1])] : [];
    draw("plan", [cloud("scattergl", [0, 1], size)], { ...frame(0, 1), shapes, uirevision: byId("focus").value }, true);
    for (const along of [0, 1]) {
      const isCut = (find) => Math.abs(data.points[1 - along][find] - through[1 - along]) <= half;
      draw(`along-${"xy"[along]}`, [cloud("scattergl", [along, 2], size, isCut)], frame(along, 2), true);
    }
  }

  function keyEntry({ name, code, finds }) {
    const [button, dot, count] = ["button", "span", "small"].map((tag) => document.createElement(tag));
    [dot.className, dot.style.background, count.textContent] = ["dot", colour(code), finds.length.toLocaleString("en")];
    button.append(dot, name, count);
    button.setAttribute("aria-pressed", !hidden.has(code));
    button.onclick = () => {
      if (!hidden.delete(code)) hidden.add(code);
      drawAll();
    };
    return button;
  }

  function drawAll() {
    const trace = cloud("scatter3d", [0, 1, 2], everything.length > 20000 ? 1.5 : 2.4);
    const spans = ["x", "y", "z"].map((name) => Float64Array.from(trace[name]).sort()).map((all) => all.at(-1) - all[0] || 0);
    const [x, y, z] = spans.map((span) => Math.max((2.1 * span) / (Math.hypot(...spans) || 1), 0.01));
    // The camera faces the long side, and the axes keep their true proportions.
    const eye = x >= y ? { x: 0.55, y: -2, z: 0.85 } : { x: 2, y: -0.55, z: 0.85 };
    const scene = { aspectmode: "manual", aspectratio: { x, y, z }, camera: { eye, center: { x: 0, y: 0, z: -0.15 } } };
    data.axes.forEach((title, at) => (scene[`${"xyz"[at]}axis`] = { title: { text: title }, gridcolor: "#d5d9de", zeroline: false, nticks: 3 + Math.round(4 * [x, y, z][at]) }));
    draw("space", [trace], { scene, margin: { l: 0, r: 0, t: 0, b: 0 }, uirevision: byId("focus").value }, true);
    byId("legend").replaceChildren(...groups(() => true).map(keyEntry));
    drawFlat();
  }

  offer("colouring", data.colourings.map((each) => each.title), () => {
    hidden.clear();
    drawAll();
  });
  offer("focus", focuses.map(([name]) => name), drawAll);
  offer("slice", slices.map((width) => (width < Infinity ? `${width} ${data.lengthUnit} thick` : "through everything")), drawFlat);
  drawAll();
  byId("plan").on("plotly_click", ({ points: [{ x, y }] }) => {
    through = [x, y];
    byId("slice").selectedIndex ||= 2;
    drawFlat();
  });
}

function showReach() {
  const { codes } = data.colourings[0], strays = new Set(data.strays);
  const walk = data.order.filter((find) => data.reach[find] > 0 && !strays.has(find));
  const every = Math.ceil(walk.length / 4000), traces = new Map();
  for (let at = 0; at < walk.length; at += every) {
    const tint = colour(codes[walk[at]]);
    if (!traces.has(tint)) traces.set(tint, { type: "bar", x: [], y: [], width: every, hoverinfo: "skip", marker: { color: tint, line: { color: tint, width: 0.5 } } });
    traces.get(tint).x.push(at);
    traces.get(tint).y.push(data.reach[walk[at]]);
  }
  const yaxis = axis(`Step (${data.lengthUnit})`, { type: "log", dtick: "D2", minorloglabels: "complete" });
  draw("reach", [...traces.values()], { barmode: "overlay", xaxis: axis("Finds, in the order of the walk"), yaxis });
}

function showTendency(chosen) {
  const { curves, best, vat } = data.tendencies[chosen][1];
  for (const [index, k] of Object.entries(best)) {
    const name = index === "elbow" ? "within" : index, x = curves[name].map((_, at) => at + 1);
    const marker = { color: x.map((at) => (at === k ? CLAY : BLUE)), size: x.map((at) => (at === k ? 13 : 6)), opacity: 1 };
    const error_y = { array: curves.gap_error, visible: name === "gap", thickness: 1, width: 2 };
    draw(`curve-${name}`, [{ x, y: curves[name], marker, error_y, line: { color: BLUE, width: 1.5 } }], { xaxis: axis("Groups", { dtick: 1 }), yaxis: axis("") });
  }
  const shades = Array.from(atob(vat), (byte) => byte.charCodeAt(0) / 255), side = Math.sqrt(shades.length);
  const pixels = shades.flatMap((shade) => [31, 39, 60, 255].map((dark) => dark + (255 - dark) * Math.sqrt(shade)));
  byId("vat").width = byId("vat").height = side;
  byId("vat").getContext("2d").putImageData(new ImageData(Uint8ClampedArray.from(pixels), side), 0, 0);
}

function showFactors(chosen) {
  const { percent, groups, values } = data.factors[chosen][1];
  const largest = ({ shares }, most) => {
    const total = (at) => shares.reduce((sum, share) => sum + share[at], 0);
    return shares[0].map((_, at) => at).sort((a, b) => total(b) - total(a)).slice(0, most);
  };
  function contributions(id, table, label) {
    const rows = largest(table, 12);
    const bars = table.shares.map((share, at) => ({
      type: "bar", orientation: "h", name: `Factor ${at + 1}`, x: rows.map((row) => share[row]), marker: { color: [CLAY, BLUE][at] },
      hovertext: rows.map((row) => text([table.names[row]].flat().join(": "))), hoverinfo: "x+text",
    }));
    const yaxis = axis("", { tickvals: rows.map((_, at) => at), ticktext: rows.map((row) => short(label(table.names[row]))), autorange: "reversed", showgrid: false, ticksuffix: " ", tickfont: { size: 11 } });
    draw(id, bars, { xaxis: axis("%"), yaxis, showlegend: true, legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" } });
  }
  draw("scree", [{ type: "bar", x: percent.map((_, at) => at + 1), y: percent, marker: { color: BLUE } }], { xaxis: axis("Factor", { dtick: 1 }), yaxis: axis("%") });
  contributions("groups", groups, (name) => name);
  contributions("values", values, ([group, value]) => (data.attributes.includes(group) ? `${group}: ${value}` : `position ${value}`));

  const [xs, ys = xs.map(() => 0)] = values.places;
  const shown = largest(values, Infinity).filter((row) => data.attributes.includes(values.names[row][0]));
  const [width, height] = [xs, ys].map((all) => Math.max(...shown.map((row) => all[row])) - Math.min(...shown.map((row) => all[row])) || 1);
  // The values that contribute most are named first, wherever there is still room.
  const named = [];
  for (const row of shown)
    if (named.every((other) => Math.abs(xs[row] - xs[other]) > width / 12 || Math.abs(ys[row] - ys[other]) > height / 14)) named.push(row);
  const traces = data.attributes.map((attribute, at) => {
    const rows = shown.filter((row) => values.names[row][0] === attribute);
    return {
      name: short(attribute), mode: "markers+text", textposition: "top center", cliponaxis: false, hoverinfo: "text",
      x: rows.map((row) => xs[row]), y: rows.map((row) => ys[row]), marker: { color: colour(at + 1), size: 8, opacity: 0.85 },
      text: rows.map((row) => (named.includes(row) ? short(values.names[row][1]) : "")),
      hovertext: rows.map((row) => text(values.names[row].join(": "))), textfont: { size: 11 },
    };
  });
  const [xaxis, yaxis] = [0, 1].map((at) => axis(`Factor ${at + 1} (${(percent[at] ?? 0).toFixed(1)}%)`, { zeroline: true, zerolinecolor: data.colours[0] }));
  draw("factor-map", traces, { xaxis, yaxis, showlegend: true }, true);
}

showSite();
if (data.order) showReach();
for (const [id, results, show] of [["tendency-of", data.tendencies, showTendency], ["factors-of", data.factors, showFactors]])
  if (results.length) {
    offer(id, results.map(([name]) => name), show);
    show(0);
  }
