// The list of runs, and its filters.

const PAGE_OF_ROWS = 50;

/** What each entry of the menu "Show" lets through. */
const KINDS = new Map([
  ["all", () => true],
  ["attention", (run) => run.verdict !== "pass" || run.warned || hasContact(run)],
  ["trouble", (run) => run.verdict !== "pass"],
  ...[...VERDICTS.keys()].map((verdict) => [verdict, (run) => run.verdict === verdict]),
  ...["worse", "better"].map((change) => [change, (run) => run.change === change]),
  ["contact", hasContact],
  ["avoidable", (run) => run.avoidable],
  ["twin", (run) => run.twin?.drew],
  ["degraded", (run) => run.degraded.length],
]);

/** A speed is the ego's at the start, "contact" is a real one, and a number is never part of a longer one. */
function searchFor(text) {
  const tests = [];
  const take = (pattern, testOf) => (text = text.replace(pattern, (...found) => (tests.push(testOf(...found)), " ")));
  const has = (run, words) => run.text.includes(words);
  text = text.toLowerCase();
  take(/(?<!\S)(\d+(\.\d+)?) ?(km\/h|kph|kmh)(?!\S)/g, (_, speed, decimals) =>
    (run) => (run.speed_kph !== null && plain(run.speed_kph) === plain(Number(speed))) || (decimals && has(run, ` ${speed} km/h`)));
  take(/(?<!\S)(no )?(contact|collision)s?(?!\S)/g, (_, none) => (run) => hasContact(run) === !none);
  take(/(?<!\S)([^\s=[]+) ?= ?(\S+)/g, (_, key, wanted) => (run) =>
    [...run.parameters].some(([name, value]) => name.toLowerCase() === key && (plain(value).toLowerCase() === wanted || value === Number(wanted))));
  take(/(?<!\S)\d+(\.\d+)?(?!\S)/g, (number) => (run) => run.text.match(/\d+(\.\d+)?/g)?.some((other) => Number(other) === Number(number)));
  take(/\S+/g, (word) => (run) => has(run, word));
  return (run) => tests.every((test) => test(run));
}

const changeBadge = ({ change }) => change && html("span", { class: `badge ${{ worse: "fail", better: "pass" }[change] ?? "state-other"}` }, change);

const baselineBadge = ({ baseline }) => typeof baseline === "string" && [" ", html("span", { class: "badge state-other" }, baseline)];

function listRow(run) {
  const both = (figureOf) => {
    const [old, now] = [run.old ?? run, run].map(figureOf);
    return (old === now ? now : `${old || "none"} → ${now || "none"}`) || null;
  };
  const figure = (label, content, kind = "figure") => html("td", { class: `${kind} of-runs`, "data-label": label }, content);
  return html("tr", {},
    html("td", {}, PAGE.comparison ? changeBadge(run) : badge(run), baselineBadge(run)),
    html("td", { class: "name" }, html("a", { href: run.link }, breakable(run.name))),
    PAGE.comparison ? figure("Verdict", both(({ verdict }) => verdict), "short") : figure("Policy", breakable(run.policy), "policy"),
    figure("Seed", run.seed),
    figure("Contact", both((one) => kph(impactOf(one)))),
    figure("Margin", both((one) => metres(one.margin_m))),
    html("td", { class: "why" }, (run.changes?.length ? run.changes.join("; ") : run.reasons.join(" ") || contactNote(run)) || null));
}

class RunList {
  /** The runs that the filters let through. */
  found = [];
  #runs;
  #filters = null;

  constructor(runs) {
    this.#runs = runs;
    for (const run of runs) {
      const texts = [run.name, whereOf(run), ...run.reasons, ...(run.changes ?? []), contactNote(run), run.baseline];
      run.text = texts.filter(Boolean).join(" ").toLowerCase();
    }
    const policies = distinct(runs.map((run) => run.policy)).filter(Boolean);
    byId("policy").append(...policies.map((policy) => html("option", { value: policy }, policy)));
    byId("policy").parentNode.hidden = policies.length < 2;
    byId("filter").onchange = ({ target }) => choose("show", target.value);
    byId("policy").onchange = ({ target }) => choose("of", target.value || null);
    byId("search").oninput = ({ target }) => choose("find", target.value || null);
    byId("more").onclick = () => this.#showMore(PAGE_OF_ROWS);
    addEventListener("beforeprint", () => this.#showMore(this.found.length));
  }

  update() {
    const offered = (id) => [...byId(id).options].map((option) => option.value);
    // A search looks through all runs, unless the reader has chosen some.
    const usual = PAGE.comparison || address().has("find") ? null : ["attention", "trouble"].find((kind) => offered("filter").includes(kind));
    const kind = chosen("show", offered("filter"), usual && this.#runs.some(KINDS.get(usual)) ? usual : "all");
    const [policy, words] = [chosen("of", offered("policy"), ""), address().get("find") ?? ""];
    [byId("filter").value, byId("policy").value] = [kind, policy];
    if (byId("search").value !== words) byId("search").value = words;
    if (this.#filters === (this.#filters = JSON.stringify([kind, policy, words]))) return;
    this.found = this.#runs.filter(KINDS.get(kind)).filter((run) => !policy || run.policy === policy).filter(searchFor(words));
    byId("found").textContent = counted(this.found.length, document.body.dataset.noun);
    byId("rows").replaceChildren();
    this.#showMore(PAGE_OF_ROWS);
  }

  /** The listed run after or before one, which need not be listed itself. */
  beside(run, step) {
    return step > 0 ? this.found.find((other) => other.number > run.number) : this.found.findLast((other) => other.number < run.number);
  }

  #showMore(more) {
    const count = byId("rows").rows.length;
    fill(byId("rows"), {}, this.found.slice(count, count + more).map(listRow));
    byId("more").hidden = count + more >= this.found.length;
  }
}
