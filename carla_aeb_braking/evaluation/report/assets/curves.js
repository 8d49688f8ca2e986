// Gap, speed, brake and state over time, with a cursor that follows the replay.

const CHART = { left: 40, right: 10, title: 31, strip: 22, axis: 24 };

function panelsOf(playback) {
  const line = (label, values, look) => ({ label, values, look });
  const gaps = [line("true", playback.trueGap, "main"), line("measured", playback.measuredGap, "dots")];
  const pedals = [line("applied", playback.brake, "main"), line("demanded", playback.demand, "dashed")];
  return [
    { title: "Gap, m", height: 112, digits: 2, lines: gaps, empty: "nothing was ahead" },
    { title: "Speed, km/h", height: 84, digits: 1, lines: [line("ego", playback.speed, "main")] },
    { title: "Brake pedal", height: 56, digits: 2, lines: pedals, held: true },
  ].map((panel) => ({ ...panel, lines: panel.lines.filter(({ values }) => values.some((value) => value !== null)) }));
}

/** Round numbers, about `count` steps of them, from at most `low` to at least `high`. */
function roundTicks(low, high, count) {
  const rough = (high - low || 1) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const first = Math.floor(low / step + 1e-6);
  const steps = Math.max(1, Math.ceil(high / step - 1e-6) - first);
  return Array.from({ length: steps + 1 }, (_, number) => (first + number) * step);
}

function linePath({ values, look }, held, xs, y) {
  return values
    .map((value, index) => {
      if (value === null) return "";
      const [across, up] = [xs[index].toFixed(1), y(value).toFixed(1)];
      if (look === "dots" || values[index - 1] == null) return `M${across} ${up}h0`;
      return held ? `H${across}V${up}` : `L${across} ${up}`;
    })
    .join("");
}

/** Fills `container`, and returns the function that moves the cursor to a moment. */
function drawCurves(container, playback, seek) {
  const width = container.clientWidth;
  const [left, right] = [CHART.left, width - CHART.right];
  const [start, end] = [playback.time[0], playback.time.at(-1)];
  const x = (time) => left + ((right - left) * (time - start)) / (end - start || 1);
  const xs = playback.time.map(x);
  const spans = changesOf(playback.state).map((first, number, firsts) => ({
    state: playback.state[first],
    x: xs[first],
    width: Math.max((xs[firsts[number + 1]] ?? right) - xs[first], 1.5),
  }));
  const bands = (y, height, look) =>
    spans.map((span) => svg("rect", { x: span.x, width: span.width, y, height, class: `${look} ${stateClass(span.state)}` }));

  const parts = [];
  const readouts = [];
  const extents = [];
  let top = 0;
  for (const panel of panelsOf(playback)) {
    parts.push(svg("text", { x: 0, y: top + 18, class: "title" }, panel.title));
    panel.lines.toReversed().forEach((line, place) => {
      const at = right - 124 - place * 104;
      const text = svg("text", { x: at + 20, y: top + 18, "data-curve": line.label });
      parts.push(svg("path", { d: line.look === "dots" ? `M${at + 3} ${top + 14}h0m5 0h0m5 0h0` : `M${at} ${top + 14}h16`, class: line.look }), text);
      readouts.push((index) => (text.textContent = `${line.label} ${line.values[index]?.toFixed(panel.digits) ?? "–"}`));
    });
    top += CHART.title;
    const all = panel.lines.flatMap((line) => line.values);
    const ticks = roundTicks(Math.min(0, ...all.map((value) => Math.round(value))), Math.max(1, ...all), panel.height / 28);
    const bottom = top + panel.height;
    const y = (value) => bottom - (panel.height * (value - ticks[0])) / (ticks.at(-1) - ticks[0]);
    parts.push(bands(top, panel.height, "band"));
    for (const tick of all.length ? ticks : []) {
      parts.push(svg("path", { d: `M${left} ${y(tick)}H${right}`, class: "rule" }));
      parts.push(svg("text", { x: left - 5, y: y(tick) + 4, class: "tick", "text-anchor": "end" }, plain(tick)));
    }
    if (!all.length) parts.push(svg("text", { x: left + 8, y: top + panel.height / 2, class: "tick" }, panel.empty));
    const dotsUnder = panel.lines.toSorted((a, b) => (b.look === "dots") - (a.look === "dots"));
    parts.push(dotsUnder.map((line) => svg("path", { d: linePath(line, panel.held, xs, y), class: line.look })));
    extents.push([top, bottom]);
    top = bottom + 2;
  }

  top += 10;
  parts.push(svg("text", { x: 0, y: top + 15, class: "title" }, "State"), bands(top, CHART.strip, "strip"));
  for (const span of spans.filter(({ state, width }) => width > 6.5 * state.length + 4)) {
    parts.push(svg("text", { x: span.x + span.width / 2, y: top + 15, "text-anchor": "middle" }, span.state));
  }
  extents.push([top, top + CHART.strip]);
  top += CHART.strip;
  for (const tick of roundTicks(start, end, width / 80).filter((time) => time >= start && x(time) <= width - 16)) {
    parts.push(svg("path", { d: `M${x(tick)} ${top}v4`, class: "cursor" }));
    parts.push(svg("text", { x: x(tick), y: top + 17, class: "tick", "text-anchor": "middle" }, `${plain(tick)} s`));
  }
  const cursor = svg("path", { id: "cursor", class: "cursor" });
  const label = "Gap, speed, brake pedal and state over time";
  const chart = svg("svg", { width, height: top + CHART.axis, role: "img", "aria-label": label }, parts, cursor);
  chart.onpointerdown = chart.onpointermove = (event) => {
    if (event.buttons !== 1) return;
    const share = (event.clientX - chart.getBoundingClientRect().left - left) / (right - left);
    seek(indexAt(playback, start + share * (end - start)));
  };
  container.replaceChildren(chart);
  return (index) => {
    cursor.setAttribute("d", extents.map(([from, to]) => `M${xs[index]} ${from}V${to}`).join(""));
    for (const readout of readouts) readout(index);
  };
}
