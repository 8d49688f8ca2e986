// One run in a dialog, and the links that lead to it.

const OUTCOME = [
  "collision", "collided_with", "impact_speed_kph", "min_gap_m", "margin_m", "warning_time_s", "brake_time_s",
  "states", "faults", "duration_s", "ending", "bag",
];
const UNITS = [["_kph", "km/h"], ["_mps2", "m/s²"], ["_mps", "m/s"], ["_deg", "°"], ["_m", "m"], ["_s", "s"]];

/** What a grid or a plot can take as an axis. What a seed drew is one only in a search, which chose it. */
function parametersOf({ speed_kph, values, drawn, swept, seed }) {
  const all = Object.entries({ speed_kph, ...(PAGE.search && drawn), ...values, ...swept, seed }).filter(([, value]) => value != null);
  return new Map(all.map(([key, value]) => [key, typeof value === "number" ? value : plain(value)]));
}

function readRuns() {
  const seen = new Map();
  return byId("data").textContent.split("\n").filter(Boolean).map((line, number) => {
    const run = JSON.parse(line);
    // A link names the run and not its place, so that it holds in the next report too.
    const query = new URLSearchParams({ run: run.name });
    for (const key of ["suite", "policy", "seed"]) if (run[key] != null) query.set(key, run[key]);
    const namesakes = (seen.get(`${query}`) ?? 0) + 1;
    seen.set(`${query}`, namesakes);
    if (namesakes > 1) query.set("n", namesakes);
    return {
      ...run,
      number,
      siblings: [],
      link: `#${query}`,
      verdict: VERDICTS.has(run.verdict) ? run.verdict : "error",
      suite: run.suite ?? "",
      policy: run.policy ?? "",
      family: run.family ?? run.case ?? run.name,
      speed_kph: run.speed_kph ?? null,
      values: run.values ?? {},
      parameters: parametersOf(run),
      measures: run.measures ?? {},
      avoidable: run.avoidable ?? run.measures?.avoidable,
      degraded: run.degraded ?? [],
      ground_truth_sensors: run.ground_truth_sensors ?? [],
      warned: run.warnings?.length > 0,
      reasons: [...(run.reasons ?? []), ...(run.warnings ?? []).map((warning) => `Warning: ${warning}.`)],
    };
  });
}

/** Where `old` has another value for a key, that comes first. */
function factList(title, entries, old = {}) {
  const fact = ([key, value]) => {
    const [suffix, unit] = UNITS.find(([ending]) => key.endsWith(ending) && typeof (value ?? 0) === "number") ?? ["", ""];
    const label = key.slice(0, key.length - suffix.length).replaceAll("_", " ");
    const [before, now] = [Object.hasOwn(old, key) ? old[key] : value, value].map((one) => plain(one) + (unit && one !== null ? ` ${unit}` : ""));
    return [html("dt", {}, label), html("dd", {}, before === now ? now : html("b", {}, `${before} → ${now}`))];
  };
  return entries.length > 0 && html("section", {}, html("h3", {}, title), html("dl", {}, entries.map(fact)));
}

/** The other runs of the cell, each named by what sets it apart. */
function siblingLinks(run) {
  const traits = run.siblings.map((sibling) => ({ ...sibling.values, ...sibling.swept, seed: sibling.seed }));
  const differs = (key) => traits.some((other) => plain(other[key]) !== plain(traits[0][key]));
  const keys = [...new Set(traits.flatMap(Object.keys))].filter(differs);
  const labels = traits.map((own) => keys.filter((key) => key in own).map((key) => `${key} ${plain(own[key])}`).join(", "));
  const suffice = distinct(labels).length === labels.length;
  return run.siblings.map((sibling, number) =>
    runLink(sibling, suffice ? labels[number] : `${sibling.name} ${labels[number]}`, sibling === run));
}

function runLink(run, label, current) {
  const look = lookOf(run);
  return html("a", { class: `badge ${look.name}`, href: run.link, "aria-current": current }, `${look.symbol} ${label}`, hasContact(run) && `, hit at ${kph(impactOf(run))}`);
}

function relatedLinks(run, runs) {
  const isAlike = (other) => other.suite === run.suite && other.seed === run.seed && (other.case ?? other.name) === (run.case ?? run.name);
  const rivals = runs.filter((other) => other.policy !== run.policy && isAlike(other));
  const group = (title, links) => [html("span", { class: "quiet" }, title), ...links];
  return [
    rivals.length > 0 && group("Same case with", rivals.map((rival) => runLink(rival, rival.policy, false))),
    run.siblings.length > 1 && group("In this cell", siblingLinks(run)),
  ];
}

function describe(run, runs) {
  const [colour, { points }] = [colourOf(run), run.measures];
  const score = [colour, isScored(run) && counted(points, "point")].filter(Boolean).join(", ");
  refill(byId("verdict"), run.change && [changeBadge(run), " "], run.old && [badge(run.old), " → "], badge(run), score && [" ", html("span", { class: `badge ${colour ?? ""}` }, score)], baselineBadge(run));
  byId("name").textContent = run.name;
  byId("where").textContent = whereOf(run) + (run.seed == null ? "" : ` · seed ${run.seed}`);
  refill(byId("reasons"), [...(run.changes ?? []), ...run.reasons].map((reason) => html("li", {}, reason)));
  refill(byId("findings"), findingsOf(run).map((finding) => html("li", {}, finding)));
  byId("views").hidden = !run.twin_playback;
  refill(byId("siblings"), relatedLinks(run, runs));
  byId("repeat").hidden = !run.repeat;
  byId("command").textContent = run.repeat;
  byId("copy").textContent = "Copy";
  const outcome = OUTCOME.filter((key) => key in run && !(key in run.measures)).map((key) => [key, run[key]]);
  refill(byId("facts"),
    factList("Outcome", outcome, run.old),
    factList("Measures", Object.entries({ ...run.measures, ...(colour && { colour }) }), { ...run.old?.measures, ...(run.old?.measures && colourOf(run.old) && { colour: colourOf(run.old) }) }),
    factList("Case", [...(run.case == null ? [] : [["case", run.case]]), ...Object.entries({ ...run.values, ...run.drawn, ...run.swept })]),
    factList("Settings", Object.entries(run.settings ?? {}).filter(([, value]) => value !== null && typeof value !== "object"), run.old?.settings));
}

/** Fills the page behind the dialog, and returns the functions that bring its parts in line with the address. */
function showOverview(runs) {
  document.querySelector("main").hidden = !runs.length;
  if (byId("rates")) return []; // A drive's page comes with its own totals.
  showConditions(runs);
  if (PAGE.comparison) return [];
  const parts = PAGE.search
    ? [...groupBy(runs, (run) => [run.suite, run.family].filter(Boolean).join(" · "))].map((family) => familySpace(...family))
    : [...groupBy(runs, (run) => run.suite)].map((suite) => suiteGrids(...suite));
  refill(byId("totals"), totalsTable(runs));
  refill(byId("legend"), PAGE.search ? spaceLegend(runs) : legend(runs));
  refill(byId("suites"), parts.map(([section]) => section));
  return parts.map(([, update]) => update);
}

function start() {
  const runs = readRuns();
  const byLink = new Map(runs.map((run) => [run.link, run]));
  const [dialog, player, list, updates] = [byId("run"), new Player(), new RunList(runs), showOverview(runs)];
  let [current, latestRequest, cameByTab] = [null, null, false];

  async function follow() {
    for (const update of updates) update();
    list.update();
    const [link, before] = [linkInAddress(), current];
    const run = (current = byLink.get(link));
    byId("message").textContent = !run && link !== "#" ? "This report has no run for the link that you followed." : "";
    if (run && run === before) return;
    player.pause();
    if (!run) return dialog.close();
    const [focused, inSiblings] = [document.activeElement, byId("siblings").contains(document.activeElement)];
    describe(run, runs);
    byId("previous").disabled = !list.beside(run, -1);
    byId("next").disabled = !list.beside(run, 1);
    byId("place").textContent = list.found.includes(run) ? `${list.found.indexOf(run) + 1} of ${list.found.length} listed` : "not listed";
    if (!dialog.open) dialog.showModal();
    if (inSiblings || focused.disabled) ((inSiblings && byId("siblings").querySelector("[aria-current='true']")) || byId("name")).focus();
    await replay(run, false);
  }

  async function replay(run, ofTwin) {
    const [encoded, request] = [ofTwin ? run.twin_playback : run.playback, (latestRequest = {})];
    [byId("show-case").ariaPressed, byId("show-twin").ariaPressed] = [!ofTwin, ofTwin];
    dialog.ariaBusy = "true";
    let [playback, trouble] = [null, "No replay was recorded for this run."];
    try {
      if (encoded) playback = await decodePlayback(encoded);
      if (run.old && playback && !ofTwin) {
        trouble = "The old run has no replay, so the new one is shown alone.";
        if (run.old.playback) [playback, trouble] = [overlaid(playback, await decodePlayback(run.old.playback)), ""];
      } else if (playback) trouble = "";
    } catch (error) {
      trouble = `The ${playback ? "old run's " : ""}replay cannot be shown: ${error.message}.`;
    }
    if (run !== current || request !== latestRequest) return;
    player.load(playback, ofTwin ? [] : momentsOf(run), run.conflict_with);
    if (run.twin && ofTwin && playback) player.seek(playback.time.length - 1); // A twin ends with what it drew.
    Object.assign(byId("no-player"), { hidden: !trouble, textContent: trouble });
    dialog.ariaBusy = "false";
  }

  // An open run is one step in the history, whichever run it is, and closing it takes that step back.
  function go(link) {
    if (!link) return;
    if (current) history.replaceState(history.state, "", addressWith(link));
    else history.pushState({ hasListBehind: true }, "", addressWith(link));
    follow();
  }
  const neighbour = (step) => go(list.beside(current, step)?.link);
  byId("previous").onclick = () => neighbour(-1);
  byId("next").onclick = () => neighbour(1);
  addEventListener("click", (event) => {
    const link = event.target.closest("a")?.getAttribute("href");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(link);
  });
  byId("show-case").onclick = () => replay(current, false);
  byId("show-twin").onclick = () => replay(current, true);
  byId("close").onclick = () => dialog.close();
  dialog.onpointerdown = (event) => {
    const box = dialog.getBoundingClientRect();
    if (event.target === dialog && (event.x < box.left || event.x > box.right || event.y < box.top || event.y > box.bottom)) dialog.close();
  };
  dialog.onclose = () => {
    if (dialog.open || !current) return;
    current = null;
    player.pause();
    if (history.state?.hasListBehind) history.back();
    else history.replaceState(null, "", addressWith("#"));
  };
  byId("copy").onclick = () => {
    getSelection().selectAllChildren(byId("command"));
    // The newer clipboard interface is withheld from a page that a CI server sends over plain HTTP.
    if (document.execCommand("copy")) byId("copy").textContent = "Copied";
  };
  // Space and the arrows drive the replay. Only a control that the reader has tabbed to keeps them.
  const keepsKey = ({ target, key }) => cameByTab && target.matches(key === " " ? "button, select, [type=checkbox]" : "select");
  addEventListener("pointerdown", () => (cameByTab = false));
  addEventListener("keyup", (event) => dialog.open && event.key === " " && !keepsKey(event) && event.preventDefault());
  addEventListener("keydown", (event) => {
    cameByTab ||= event.key === "Tab";
    if (!dialog.open || event.ctrlKey || event.metaKey || event.altKey || keepsKey(event)) return;
    const action = {
      n: () => neighbour(1),
      p: () => neighbour(-1),
      ArrowLeft: () => player.step(event.shiftKey ? -10 : -1),
      ArrowRight: () => player.step(event.shiftKey ? 10 : 1),
      " ": () => player.toggle(),
    }[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (!action || !current) return;
    event.preventDefault();
    action();
  });
  for (const change of ["popstate", "pageshow", "choice"]) addEventListener(change, follow);
  follow();
}

start();
