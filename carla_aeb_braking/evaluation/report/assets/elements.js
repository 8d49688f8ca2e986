// Building blocks. Text only ever enters the page as a text node or an attribute's value.

const VERDICTS = new Map([
  ["error", { symbol: "!", meaning: "error: the run broke" }],
  ["fail", { symbol: "✕", meaning: "fail" }],
  ["pass", { symbol: "✓", meaning: "pass" }],
]);
const COLOURS = ["red", "brown", "orange", "yellow", "green"]; // Euro NCAP's, worst first.

const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null) node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) {
    if (child != null && child !== false) node.append(child);
  }
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const refill = (node, ...children) => node.replaceChildren(fill(new DocumentFragment(), {}, children));

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const metres = (value) => (typeof value === "number" ? `${value.toFixed(2)} m` : "");

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function plain(value) {
  if (value == null) return "none";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") return String(Number(value.toFixed(3)) || Number(value.toPrecision(2)));
  if (Array.isArray(value)) return value.map(plain).join(", ") || "none";
  return typeof value === "object" ? pairs(value) || "none" : value;
}

const pairs = (record) => Object.entries(record).map(([key, value]) => `${key} = ${plain(value)}`).join(", ");

/** The measure is a name, or a count of steps down from green. */
const colourOf = ({ measures }) =>
  COLOURS.find((colour, index) => [colour, COLOURS.length - 1 - index].includes(measures.colour));

/** The hardest contact, in km/h, in a run or in any of a regulation's repeats of it. Null with none. */
function impactOf(run) {
  const contacts = [run, ...(run.repeats ?? [])].filter(({ collision }) => collision);
  return contacts.length ? Math.max(...contacts.map((contact) => contact.impact_speed_kph ?? 0)) : null;
}

const hasContact = (run) => impactOf(run) !== null;

const kph = (value) => (typeof value === "number" ? `${value.toFixed(1)} km/h` : "");

/** A pass with a contact, which a regulation may allow, never looks like a clean one. */
const markOf = (run) => (run.verdict === "pass" && hasContact(run) ? "touched" : run.verdict);

const markMeaning = (mark) => (mark === "touched" ? "pass with contact" : mark);

const badge = (run) => html("span", { class: `badge ${markOf(run)}` }, `${VERDICTS.get(run.verdict).symbol} ${markMeaning(markOf(run))}`);

const LOOKS = ["error", "fail", ...COLOURS.slice(0, -1), "touched", "green", "pass"]; // Worst first.

function lookOf(run) {
  const colour = run.verdict !== "error" && colourOf(run);
  if (colour) return { name: colour, symbol: colour[0].toUpperCase(), meaning: colour };
  return { name: markOf(run), symbol: VERDICTS.get(run.verdict).symbol, meaning: markMeaning(markOf(run)) };
}

/** Of runs that look alike, that with the hardest contact. */
const worstOf = (runs) =>
  runs.reduce((worst, run) =>
    (LOOKS.indexOf(lookOf(run).name) - LOOKS.indexOf(lookOf(worst).name) || (impactOf(worst) ?? -1) - (impactOf(run) ?? -1)) < 0 ? run : worst);

const hardestImpact = (runs) => runs.reduce((most, run) => (hasContact(run) ? Math.max(most, impactOf(run)) : most), null);

const whereOf = (run) =>
  [run.suite, run.family, run.speed_kph !== null && `${plain(run.speed_kph)} km/h`, run.policy].filter(Boolean).join(" · ");

const breakable = (name) => String(name).split(/(?<=[_/])/).flatMap((part) => [part, html("wbr")]);

const distinct = (items) => [...new Set(items)];

/** Numbers in their order, then texts, then what is missing. */
function inOrder(values) {
  const rank = (value) => (value == null ? 2 : typeof value === "number" ? 0 : 1);
  return distinct(values).sort((a, b) => rank(a) - rank(b) || (rank(a) ? 0 : a - b));
}

/** The parameters that take more than one value in some runs. */
const varying = (runs) =>
  distinct(runs.flatMap((run) => [...run.parameters.keys()]))
    .filter((key) => distinct(runs.map((run) => run.parameters.get(key)).filter((value) => value != null)).length > 1);

/** A labelled menu of [value, text] pairs. */
function menu(title, options, chosen, choose) {
  const select = html("select", { autocomplete: "off" }, options.map(([value, text]) => html("option", { value }, text)));
  select.value = chosen;
  select.onchange = () => choose(select.value);
  return html("label", {}, `${title} `, select);
}

const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
