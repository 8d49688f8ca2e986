// The run over time, with a cursor that follows the replay.

const CHART = { left: 40, right: 10, title: 29, row: 16, strip: 18, axis: 24, letter: 6.9 };

function panelsOf(playback, subject) {
  const line = (label, values, look) => ({ label, values, look });
  const old = (name) => line("old", playback.old?.[name] ?? [], "old");
  const gaps = [
    line("true", playback.trueGap, "main"),
    line(`to '${shortened(subject.name ?? "", 14)}'`, subject.gaps, "crossing"),
    line("measured", playback.measuredGap, "dots"),
  ];
  const slowing = [line("actual", playback.deceleration, "main"), line("demanded", playback.demandedDeceleration, "dashed")];
  const pedals = [line("applied", playback.brake, "main"), line("demanded", playback.demand, "dashed")];
  return [
    { title: "Gap, m", height: 84, digits: 2, lines: [...gaps, old("trueGap")], empty: "nothing was ahead" },
    { title: "Time to collision, s", height: 56, digits: 2, most: 6, lines: [line("true", playback.ttc, "main"), old("ttc")] },
    { title: "Speed, km/h", height: 56, digits: 1, lines: [line("ego", playback.speed, "main"), old("speed")] },
    { title: "Deceleration, m/s²", height: 56, digits: 1, least: 0, lines: [...slowing, old("deceleration")] },
    { title: "Brake pedal", height: 30, digits: 2, lines: [...pedals, old("brake")], held: true },
  ]
    .map((panel) => ({ ...panel, lines: panel.lines.filter(({ values }) => values.some((value) => value !== null)) }))
    .filter((panel) => panel.lines.length || panel.empty);
}

/** Each has a title, a text for each moment, and the class of a text. */
function stripsOf(playback, subject) {
  const levels = subject.awareness.map(({ level }) => level);
  return [
    levels.some(Boolean) && [`Perception of '${shortened(subject.name, 24)}'`, levels, levelClass],
    [playback.old ? "State, new" : "State", playback.state, stateClass],
    playback.old && ["State, old", playback.old.state, stateClass],
  ].filter(Boolean);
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
function drawCurves(container, playback, subject, seek) {
  const width = container.clientWidth;
  const [left, right] = [CHART.left, width - CHART.right];
  const [start, end] = [playback.time[0], playback.time.at(-1)];
  const x = (time) => left + ((right - left) * (time - start)) / (end - start || 1);
  const xs = playback.time.map(x);
  const spansOf = (texts) =>
    changesOf(texts)
      .map((first, number, firsts) => ({ text: texts[first], x: xs[first], width: Math.max((xs[firsts[number + 1]] ?? right) - xs[first], 1.5) }))
      .filter(({ text }) => text);
  const bands = (texts, y, height, classOf) =>
    spansOf(texts).map((span) => svg("rect", { x: span.x, width: span.width, y, height, class: classOf(span.text) }, svg("title", {}, span.text)));

  const parts = [];
  const readouts = [];
  const extents = [];
  let top = 0;
  for (const panel of panelsOf(playback, subject)) {
    parts.push(svg("text", { x: 0, y: top + 17, class: "title" }, panel.title));
    let at = Math.max(panel.title.length * 7.3 + 16, left + 18);
    for (const line of panel.lines) {
      const room = 28 + (line.label.length + 4 + panel.digits) * CHART.letter;
      if (at + room > width + 10) [at, top] = [left, top + CHART.row];
      const text = svg("text", { x: at + 20, y: top + 17, "data-curve": line.label, "data-panel": panel.title });
      parts.push(svg("path", { d: line.look === "dots" ? `M${at + 3} ${top + 13}h0m5 0h0m5 0h0` : `M${at} ${top + 13}h16`, class: line.look }), text);
      readouts.push((index) => (text.textContent = `${line.label} ${line.values[index]?.toFixed(panel.digits).replace(/^-(?=[0.]*$)/, "") ?? "–"}`));
      at += room;
    }
    top += CHART.title;
    const bounded = (value) => clamp(value, panel.least ?? -Infinity, panel.most ?? Infinity);
    const all = panel.lines.flatMap((line) => line.values).map(bounded);
    const ticks = roundTicks(Math.min(0, ...all.map((value) => Math.round(value))), Math.max(1, ...all), panel.height / 18);
    const bottom = top + panel.height;
    const y = (value) => bottom - (panel.height * (bounded(value) - ticks[0])) / (ticks.at(-1) - ticks[0]);
    parts.push(bands(playback.state, top, panel.height, (state) => `band ${stateClass(state)}`));
    for (const tick of all.length ? ticks : []) {
      parts.push(svg("path", { d: `M${left} ${y(tick)}H${right}`, class: "rule" }));
      parts.push(svg("text", { x: left - 5, y: y(tick) + 4, class: "tick", "text-anchor": "end" }, plain(tick)));
    }
    if (!all.length) parts.push(svg("text", { x: left + 8, y: top + panel.height / 2, class: "tick" }, panel.empty));
    for (const look of ["old", "dots", "crossing", "main", "dashed"]) {
      const drawn = panel.lines.filter((line) => line.look === look).map(({ values }) => values.map((value) => (value > panel.most ? null : value)));
      parts.push(drawn.map((values) => svg("path", { d: linePath({ values, look }, panel.held, xs, y), class: look })));
    }
    extents.push([top, bottom]);
    top = bottom + 2;
  }

  for (const [title, texts, classOf] of stripsOf(playback, subject)) {
    parts.push(svg("text", { x: 0, y: top + 16, class: "title" }, title), bands(texts, (top += 21), CHART.strip, classOf));
    for (const span of spansOf(texts).filter(({ text, width }) => width > 6.5 * text.length + 4)) {
      parts.push(svg("text", { x: span.x + span.width / 2, y: top + 13, "text-anchor": "middle", class: "span" }, span.text));
    }
    extents.push([top, (top += CHART.strip)]);
  }
  for (const tick of roundTicks(start, end, width / 80).filter((time) => time >= start && time <= end && x(time) <= width - 16)) {
    parts.push(svg("path", { d: `M${x(tick)} ${top}v4`, class: "cursor" }));
    parts.push(svg("text", { x: x(tick), y: top + 17, class: "tick", "text-anchor": "middle" }, `${plain(tick)} s`));
  }
  const cursor = svg("path", { id: "cursor", class: "cursor" });
  const label = "Gap, time to collision, speed, deceleration, brake pedal and state over time";
  const chart = svg("svg", { class: "chart", width, viewBox: `0 0 ${width} ${top + CHART.axis}`, role: "img", "aria-label": label }, parts, cursor);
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
