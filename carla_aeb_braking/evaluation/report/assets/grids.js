// A grid for each suite and policy, over any two of the swept parameters.

const [SPEED, SEED, EVERY_PARAMETER] = ["speed_kph", "seed", "*"];
const MOST_UNFOLDED_ROWS = 40;
const MOST_PRINTED_COLUMNS = 12;

function legend(runs) {
  const entry = (look, symbol, meaning) => html("span", {}, html("span", { class: `key ${look}` }, symbol), meaning);
  return [
    entry("pass", "✓", "pass"),
    runs.some((run) => lookOf(run).name === "touched") && entry("touched", "✓", "pass, with a contact that the criteria allow"),
    ["fail", "error"].map((verdict) => entry(verdict, VERDICTS.get(verdict).symbol, VERDICTS.get(verdict).meaning)),
    runs.some(colourOf) && COLOURS.toReversed().map((colour) => entry(colour, colour[0].toUpperCase(), colour)),
    html("span", { class: "quiet" },
      "A cell shows its worst result, how many of its runs had it, and after “hit” its hardest contact in km/h. Open one for the replay."),
  ];
}

function cell(runs, heading) {
  if (!runs) return html("td");
  for (const run of runs) run.siblings = runs;
  const [shown, impact] = [worstOf(runs), hardestImpact(runs)];
  const look = lookOf(shown);
  const alike = runs.filter((run) => lookOf(run).name === look.name).length;
  const outcome = runs.length > 1 ? `${look.meaning} in ${alike} of ${runs.length} runs` : look.meaning;
  const label = [`${whereOf(shown)}: ${outcome}`, ...shown.reasons, impact !== null && `Hardest contact: ${kph(impact)}.`].filter(Boolean).join("\n");
  return html("td", { "data-label": heading },
    html("a", { class: `cell ${look.name}`, href: shown.link, title: label, "aria-label": label, tabindex: -1 },
      html("span", {}, look.symbol, runs.length > 1 && html("small", {}, `${alike}/${runs.length}`)),
      impact !== null && html("small", { class: "impact" }, `hit ${impact < 0.5 ? "<1" : impact.toFixed(0)}`)));
}

/** A row for each family and each combination of those `keys` that vary within it. */
function rowsOf(runs, keys) {
  return [...groupBy(runs, (run) => run.family)].flatMap(([family, members]) => {
    let rows = [{ family, traits: [], runs: members }];
    for (const key of varying(members).filter((name) => keys.includes(name))) {
      rows = rows.flatMap((row) => {
        const groups = groupBy(row.runs, (run) => run.parameters.get(key));
        return inOrder(groups.keys()).map((value) => ({ family, traits: [...row.traits, `${key} ${plain(value)}`], runs: groups.get(value) }));
      });
    }
    return rows;
  });
}

function grid(title, runs, rows, across, columns) {
  const [own, scored] = [new Set(runs), runs.some(isScored)];
  const heading = (value) => (value == null ? "–" : plain(value));
  const unit = across === SPEED ? "km/h" : across;
  const table = html("table", { class: `grid${columns.length > MOST_PRINTED_COLUMNS ? " wide" : ""}` },
    html("thead", {}, html("tr", {}, html("td", { class: "quiet" }, breakable(unit)),
      columns.map((value) => html("th", { scope: "col" }, heading(value))),
      scored && html("th", { scope: "col" }, "Points"))),
    html("tbody", {}, rows.map(({ family, traits, runs: all }) => {
      const members = all.filter((run) => own.has(run));
      const cells = groupBy(members, (run) => run.parameters.get(across));
      return html("tr", {},
        html("th", { scope: "row" }, html("div", {}, breakable(family), traits.length > 0 && html("small", { class: "quiet" }, " ", breakable(traits.join(", "))))),
        columns.map((value) => cell(cells.get(value), heading(value))),
        scored && html("td", { class: "figure" }, pointsOf(members)));
    })));
  table.querySelector("a").tabIndex = 0;
  table.addEventListener("keydown", moveInGrid);
  table.addEventListener("focusin", ({ target }) => {
    table.querySelector("a[tabindex='0']").tabIndex = -1;
    target.tabIndex = 0;
  });
  const contacts = runs.filter(hasContact).length;
  const tally = [`${withVerdict(runs, "pass")} of ${runs.length} passed`, contacts && counted(contacts, "contact"), scored && `${pointsOf(runs)} points`];
  return html("figure", {}, html("figcaption", {}, html("b", {}, title), " ", html("span", { class: "quiet" }, tally.filter(Boolean).join(", "))),
    html("div", { class: "scrolls" }, table));
}

/** A grid is one stop of the Tab key, and the arrows move within it. */
function moveInGrid(event) {
  const move = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  if (!move || event.altKey || event.metaKey) return;
  event.preventDefault();
  const from = event.target.closest("td");
  const place = (td) => [td.parentNode.rowIndex - from.parentNode.rowIndex, td.cellIndex - from.cellIndex];
  const [best] = [...event.currentTarget.querySelectorAll("a")]
    .map((link) => [link, ...place(link.parentNode)])
    .filter(([, down, right]) => (move[0] ? down * move[0] > 0 : down === 0 && right * move[1] > 0))
    .sort((a, b) => Math.abs(a[1]) - Math.abs(b[1]) || Math.abs(a[2]) - Math.abs(b[2]));
  best?.[0].focus();
}

/** A policy's swept parameter sets its grids apart, unless it is an axis. */
function gridTitle(run, axes) {
  const swept = Object.entries(run.swept ?? {});
  if (!swept.some(([key]) => axes.includes(key))) return run.policy;
  const rest = swept.filter(([key]) => !axes.includes(key)).map(([key, value]) => `${key}=${plain(value)}`);
  return run.policy.replace(/\[.*$/s, "") + (rest.length ? `[${rest}]` : "");
}

/** Returns the section, and the function that brings it in line with the address. */
function suiteGrids(suite, runs) {
  const keys = varying(runs);
  const ofCases = keys.filter((key) => key !== SEED && !runs.some((run) => Object.hasOwn(run.swept ?? {}, key)));
  const [controls, grids] = [html("div", { class: "controls axes" }), html("div", { class: "side-by-side" })];
  const [columnsKey, rowsKey] = ["columns", "rows"].map((axis) => `${axis}:${suite}`);
  let drawn = null;
  const update = () => {
    const usual = keys.includes(SPEED) ? SPEED : (ofCases[0] ?? keys.find((key) => key !== SEED) ?? SPEED);
    const across = chosen(columnsKey, [SPEED, ...keys], usual);
    const [others, rest] = [keys, ofCases].map((some) => some.filter((key) => key !== across));
    const unfolds = rest.length > 0 && rowsOf(runs, rest).length <= MOST_UNFOLDED_ROWS;
    const down = chosen(rowsKey, ["", ...(rest.length ? [EVERY_PARAMETER] : []), ...others], unfolds ? EVERY_PARAMETER : "");
    if (drawn === (drawn = JSON.stringify([across, down]))) return;
    const focused = [...controls.querySelectorAll("select")].indexOf(document.activeElement);
    refill(controls, keys.some((key) => key !== SPEED && key !== SEED) && [
      menu("Columns", distinct([SPEED, ...keys]).map((key) => [key, key]), across, (key) => choose(columnsKey, key)),
      menu("Rows", [["", "family"], ...(rest.length ? [[EVERY_PARAMETER, "family and its parameters"]] : []), ...others.map((key) => [key, `family and ${key}`])],
        down, (key) => choose(rowsKey, key)),
    ]);
    controls.querySelectorAll("select")[focused]?.focus();
    const rows = rowsOf(runs, down === EVERY_PARAMETER ? rest : [down]);
    const columns = inOrder(runs.map((run) => run.parameters.get(across)));
    refill(grids, [...groupBy(runs, (run) => gridTitle(run, [across, down]))].map(([title, own]) => grid(title, own, rows, across, columns)));
  };
  return [html("section", {}, html("h2", {}, breakable(suite)), controls, grids), update];
}
