// The runs of a search as points in the searched space.

const SPACE = { width: 520, height: 340, left: 58, right: 14, top: 12, bottom: 42 };
const OUTCOME_AXES = new Map([
  ["margin, m", (run) => (run.verdict === "error" ? null : run.margin_m)],
  ["order played", (run) => run.number + 1],
]);
const MARKS = {
  pass: "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0 -8 0",
  touched: "m0 -6l6 6l-6 6l-6 -6z",
  fail: "m-5 -3l2 -2l3 3l3 -3l2 2l-3 3l3 3l-2 2l-3 -3l-3 3l-2 -2l3 -3z",
  unavoidable: "m-1.5 -6h3v4.5h4.5v3h-4.5v4.5h-3v-4.5h-4.5v-3h4.5z",
  error: "m0 -6l6 11h-12z",
};

// A search does not excuse a contact with an actor that no sensor saw, if braking would have avoided it.
const isUnseen = (run) => run.threat_time_s == null && run.latest_braking_s > run.system_delay_s + 1e-6;

const pointOf = (run) => (run.verdict === "fail" && run.avoidable === false && !isUnseen(run) ? "unavoidable" : markOf(run));

const pointMeaning = (point) => (point === "unavoidable" ? "unavoidable contact" : markMeaning(point));

const curveLook = (label) => (label === "physical limit" ? "limit" : "main");

/** The search's boundaries that lie in this plane, as paths of [across, up]. A null spans its axis. */
function curvesIn(curves, across, up) {
  return curves.flatMap(({ x, y, label, paths }) => {
    const [isUpright, isTurned] = [[across, up], [up, across]].map(([first, second]) => x === first && (y === null || y === second));
    return isUpright || isTurned ? paths.map((path) => ({ label, points: path.map((point) => (isUpright ? point : point.toReversed())) })) : [];
  });
}

const markedAs = (run) => Object.hasOwn(PAGE.search.marked ?? {}, run.name) && PAGE.search.marked[run.name];

/** Places values between two pixels: numbers by size, and texts evenly. */
function scaleOf(values, from, to) {
  const known = inOrder(values.filter((value) => value != null));
  const isNumeric = known.length > 0 && known.every((value) => typeof value === "number");
  const ticks = isNumeric ? roundTicks(known[0], known.at(-1), 5) : known;
  const share = (value) => (isNumeric ? 0.02 + (0.96 * (value - ticks[0])) / (ticks.at(-1) - ticks[0]) : (known.indexOf(value) + 0.5) / known.length);
  return { ticks, at: (value) => from + (to - from) * share(value) };
}

function scatter(runs, curves, across, up) {
  const width = Math.min(SPACE.width, document.body.clientWidth - 24);
  const [left, right, top, bottom] = [SPACE.left, width - SPACE.right, SPACE.top, SPACE.height - SPACE.bottom];
  const [xOf, yOf] = [across, up].map((key) => OUTCOME_AXES.get(key) ?? ((run) => run.parameters.get(key)));
  const placed = runs.filter((run) => xOf(run) != null && yOf(run) != null);
  const lines = curvesIn(curves, across, up);
  const onLines = (axis) => lines.flatMap(({ points }) => points.map((point) => point[axis]));
  const [x, y] = [scaleOf([...placed.map(xOf), ...onLines(0)], left, right), scaleOf([...placed.map(yOf), ...onLines(1)], bottom, top)];
  const corners = ([one, other]) =>
    one === null ? `${left} ${y.at(other)} ${right} ${y.at(other)}` : other === null ? `${x.at(one)} ${top} ${x.at(one)} ${bottom}` : `${x.at(one)} ${y.at(other)}`;
  const text = (place, anchor, kind, words) => svg("text", { ...place, "text-anchor": anchor, class: kind }, words);
  const tick = (value) => shortened(plain(value), 8);
  const point = (run) => {
    const [cx, cy] = [x.at(xOf(run)), y.at(yOf(run))];
    const label = [`${pointMeaning(pointOf(run))}: ${across} ${plain(xOf(run))}, ${up} ${plain(yOf(run))}`, markedAs(run), ...run.reasons].filter(Boolean).join("\n");
    return svg("a", { href: run.link, class: `point ${pointOf(run)}`, tabindex: -1 }, svg("title", {}, label),
      svg("circle", { cx, cy, r: markedAs(run) ? 10 : 7, class: markedAs(run) ? "ring" : "reach" }), svg("path", { d: `M${cx} ${cy}${MARKS[pointOf(run)]}` }));
  };
  const rank = (run) => (markedAs(run) ? LOOKS.length : -LOOKS.indexOf(markOf(run)));
  return [
    svg("svg", { class: "chart space", width, viewBox: `0 0 ${width} ${SPACE.height}`, role: "group", "aria-label": `${up} over ${across}` },
      x.ticks.map((value) => [svg("path", { d: `M${x.at(value)} ${top}V${bottom}`, class: "rule" }), text({ x: x.at(value), y: bottom + 16 }, "middle", "tick", tick(value))]),
      y.ticks.map((value) => [svg("path", { d: `M${left} ${y.at(value)}H${right}`, class: "rule" }), text({ x: left - 5, y: y.at(value) + 4 }, "end", "tick", tick(value))]),
      text({ x: (left + right) / 2, y: bottom + 35 }, "middle", "title", across),
      text({ transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)` }, "middle", "title", up),
      lines.map(({ label, points }) => svg("path", { d: `M${points.map(corners).join(" ")}`, class: curveLook(label) }, svg("title", {}, label))),
      placed.toSorted((a, b) => rank(a) - rank(b)).map(point)),
    placed.length < runs.length && html("p", { class: "quiet" }, `Not drawn, for want of a value: ${counted(runs.length - placed.length, "run")}.`),
  ];
}

function spaceLegend(runs) {
  const entry = (mark) =>
    html("span", {}, svg("svg", { width: 18, height: 12, class: `point ${mark}` }, svg("path", { d: `M7 6${MARKS[mark]}` })), pointMeaning(mark));
  const line = (label) =>
    html("span", {}, svg("svg", { width: 26, height: 12, class: "chart" }, svg("path", { d: "M1 6h20", class: curveLook(label) })), label);
  return [Object.keys(MARKS).filter((mark) => runs.some((run) => pointOf(run) === mark)).map(entry),
    distinct((PAGE.search.curves ?? []).map(({ label }) => label)).map(line),
    html("span", { class: "quiet" }, "Each point is a run. Open one for the replay.")];
}

/** Returns a family's section, and the function that brings it in line with the address. */
function familySpace(name, runs) {
  const varied = varying(runs);
  const curves = (PAGE.search.curves ?? []).filter(({ suite, family }) => suite === runs[0].suite && family === runs[0].family);
  const keys = distinct([...[curves[0]?.x, curves[0]?.y].filter(Boolean), ...PAGE.search.parameters.filter((key) => varied.includes(key)), ...OUTCOME_AXES.keys(), ...varied]);
  const axes = [["Across", `across:${name}`, keys[0]], ["Up", `up:${name}`, keys[1]]];
  const menus = axes.map(([title, key, usual]) => menu(title, keys.map((one) => [one, one]), usual, (value) => choose(key, value)));
  const plots = html("div", { class: "side-by-side" });
  let drawn = null;
  const update = () => {
    const picked = axes.map(([, key, usual], axis) => (menus[axis].lastChild.value = chosen(key, keys, usual)));
    if (drawn === (drawn = JSON.stringify(picked))) return;
    refill(plots, [...groupBy(runs, (run) => run.policy)].map(([policy, own]) =>
      html("figure", {},
        html("figcaption", {}, html("b", {}, policy), " ", html("span", { class: "quiet" }, `${withVerdict(own, "pass")} of ${own.length} passed`)),
        scatter(own, curves.filter((curve) => (curve.policy ?? policy) === policy), ...picked),
        html("p", { class: "controls" }, own.filter(markedAs).map((run) => runLink(run, `${markedAs(run)} (ringed)`, false))))));
  };
  return [html("section", {}, html("h2", {}, breakable(name)), html("div", { class: "controls axes" }, menus), plots), update];
}
