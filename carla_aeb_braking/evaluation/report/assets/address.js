// The address holds all that the reader has chosen: the filters, the axes and the open run.

const PAGE = JSON.parse(byId("page").textContent);
const RUN_KEYS = ["run", "suite", "policy", "seed", "n"];

const address = () => new URLSearchParams(location.hash.slice(1));

const addressText = (query) => location.href.split("#")[0] + (`${query}` && `#${query}`);

/** What the address says, if that is on offer. */
function chosen(key, offered, usual) {
  const value = address().get(key);
  return offered.includes(value) ? value : usual;
}

/** A choice adds no step to the history. With null it is taken back. */
function choose(key, value) {
  const query = address();
  if (value === null) query.delete(key);
  else query.set(key, value);
  history.replaceState(history.state, "", addressText(query));
  dispatchEvent(new Event("choice"));
}

/** The link of the run that the address names, or "#". */
function linkInAddress() {
  const query = address();
  return `#${new URLSearchParams(RUN_KEYS.filter((key) => query.has(key)).map((key) => [key, query.get(key)]))}`;
}

/** The address with the same choices, and another run or none. */
function addressWith(link) {
  const choices = [...address()].filter(([key]) => !RUN_KEYS.includes(key));
  return addressText(new URLSearchParams([...new URLSearchParams(link.slice(1)), ...choices]));
}
