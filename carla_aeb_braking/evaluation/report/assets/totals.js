// The conditions, and the totals for each suite and policy.

const withVerdict = (runs, verdict) => runs.filter((run) => run.verdict === verdict).length;

const isScored = (run) => typeof run.measures.points === "number";

/** A run is worth one point at most, and one that broke has earned none. */
function pointsOf(runs) {
  const points = runs.filter(isScored).reduce((sum, run) => sum + run.measures.points, 0);
  const possible = runs.filter((run) => isScored(run) || run.verdict === "error").length;
  return runs.some(isScored) ? `${plain(points)} of ${possible}` : "";
}

function contactsOf(runs) {
  const contacts = runs.filter(hasContact);
  const judged = contacts.filter((run) => typeof run.avoidable === "boolean");
  const avoidable = judged.filter((run) => run.avoidable).length;
  return `${contacts.length}${judged.length ? ` (${avoidable} avoidable)` : ""}`;
}

function leastMargin(runs) {
  const margins = runs.filter((run) => run.verdict !== "error" && typeof run.margin_m === "number").map((run) => run.margin_m);
  return margins.length ? metres(margins.reduce((least, margin) => Math.min(least, margin))) : "";
}

function failedTwins(runs) {
  const twins = runs.filter((run) => run.twin);
  return twins.length ? `${twins.filter((run) => run.twin.drew).length} of ${twins.length}` : "";
}

function needlessWarnings(runs) {
  const harmless = runs.filter((run) => run.conflict === false);
  const count = harmless.reduce((sum, run) => sum + (run.measures.warning_count ?? 0), 0);
  return harmless.length ? `${count} in ${counted(harmless.length, "run")}` : "";
}

/** Each has a title, an explanation and a figure for some runs. One that is blank for all is left out. */
const EXTRA_COLUMNS = [
  ["Worst impact", "The highest relative speed of any contact, allowed or not.", (runs) => kph(hardestImpact(runs))],
  ["Least margin", "The smallest clearance in any run. Below 0, how bad the worst contact was.", leastMargin],
  ["Failed twins", "Runs whose twin, the same drive without the target, drew a warning or braking.", failedTwins],
  ["Warnings with no conflict", "Warnings in runs where the ego would have hit nothing without an AEB.", needlessWarnings],
  ["Degraded", "Runs in which the AEB noticed a sensor fault.", (runs) => runs.filter((run) => run.degraded.length).length || ""],
];

function shares(runs) {
  const groups = groupBy(runs, markOf);
  const order = LOOKS.toReversed().filter((look) => groups.has(look));
  return html("span", { class: "shares" }, order.map((look) => html("span", { class: look, style: `flex:${groups.get(look).length}` })));
}

function totalsTable(runs) {
  const [suites, policies] = [groupBy(runs, (run) => run.suite), distinct(runs.map((run) => run.policy))];
  const columns = [
    ["Runs", null, (chosen) => chosen.length],
    ...["Pass", "Fail", "Error"].map((name) => [name, null, (chosen) => withVerdict(chosen, name.toLowerCase())]),
    ["Contacts", "All of them, those that the criteria allow included.", contactsOf],
    ...EXTRA_COLUMNS.filter(([, , figureOf]) => figureOf(runs) !== ""),
    ...(runs.some(isScored) ? [["Points", null, (chosen, suite) => (suite === null ? "" : pointsOf(chosen))]] : []),
  ];
  const row = (suite, policy, chosen) =>
    html("tr", {},
      html("th", { scope: "row", class: "name" }, breakable(suite ?? "All suites")),
      html("td", { class: "name" }, breakable(policy)),
      html("td", { class: "bar" }, shares(chosen)),
      columns.map(([name, , figureOf]) => html("td", { class: "figure", "data-label": name }, String(figureOf(chosen, suite)) || null)));
  const rows = (suite, chosen) => {
    const groups = groupBy(chosen, (run) => run.policy);
    return policies.filter((policy) => groups.has(policy)).map((policy) => row(suite, policy, groups.get(policy)));
  };
  return html("table", { class: "plain stacks" },
    html("thead", {}, html("tr", {}, html("th", {}, "Suite"), html("th", {}, "Policy"), html("td", { class: "bar" }),
      columns.map(([name, title]) => html("th", { class: "figure", title }, name)))),
    html("tbody", {}, [...suites].map(([suite, chosen]) => rows(suite, chosen))),
    suites.size > 1 && html("tfoot", {}, rows(null, runs)));
}

function showConditions(runs) {
  const named = (title, key) => {
    const labels = [...new Set(runs.map((run) => run.settings?.[key]).filter(Boolean))];
    const shown = labels.slice(0, 5).join(" / ") + (labels.length > 5 ? " / …" : "");
    return labels.length > 0 && html("span", {}, html("span", { class: "quiet" }, `${title}: `), shown);
  };
  refill(byId("conditions"), named("Vehicle", "vehicle"), named("Environment", "environment"), named("Sensor errors", "errors"));
  const favoured = runs.filter((run) => run.ground_truth_sensors.length);
  const [policies, roles] = ["policy", "ground_truth_sensors"].map((key) => [...new Set(favoured.flatMap((run) => run[key]))]);
  refill(byId("ground-truth"), favoured.length > 0 && `${counted(favoured.length, "run")} of ${policies.join(", ")}: ${groundTruthNote(roles)}`);
}
