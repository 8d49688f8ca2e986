// The one actor that the replay follows: how far off it is, and how much the AEB knew of it.

/** Background traffic is neither named nor zoomed to, unless it is a threat or is hit. */
const takesPart = (other, playback) => !other.kind.endsWith(" in traffic") || playback.involved.has(other.name);

/** Where an outline's nearest side lies from the ego's bumper, and whether it is beside the ego's line. */
function relativeTo(ego, other) {
  const { x: ahead, y: left } = placed({ x: 0, y: 0, yaw: -ego.yaw }, other.x - ego.x, other.y - ego.y);
  const [cos, sin] = [Math.cos, Math.sin].map((part) => Math.abs(part(other.yaw - ego.yaw)));
  const [deep, wide] = [cos * other.length + sin * other.width, sin * other.length + cos * other.width];
  return { gap: ahead - (deep + ego.length) / 2, isAside: Math.abs(left) > (wide + ego.width) / 2, crosses: sin > 0.5 };
}

/** The names of the actors that take part, the most telling first. */
function subjectsOf(playback, conflictWith) {
  const distance = (track) => Math.min(...track.map((other, index) => Math.hypot(other?.x - playback.ego[index]?.x, other?.y - playback.ego[index]?.y)).filter(Number.isFinite));
  const present = playback.others.map((track) => [track.find(Boolean), distance(track)]).filter(([first]) => first && takesPart(first, playback));
  const names = present.sort(([, a], [, b]) => a - b).map(([first]) => first.name);
  const targets = playback.sensed.flatMap((sample) => sample?.tracks.filter((track) => track.isTarget).map((track) => track.on) ?? []);
  return distinct([playback.contact.at(-1), conflictWith, ...targets, ...playback.involved, ...names]).filter((name) => names.includes(name));
}

const outlinesOf = (playback, name) => playback.others.find((track) => track.find(Boolean)?.name === name) ?? [];

/** Along the ego's heading, for an actor that crosses or cuts in, to which there is no gap straight ahead. */
function gapsToCrossing(playback, name) {
  const outlines = outlinesOf(playback, name);
  const places = playback.ego.map((ego, index) => ego && outlines[index] && relativeTo(ego, outlines[index]));
  const [first, last] = [outlines.find(Boolean), outlines.findLast(Boolean)];
  const moves = Math.hypot(last?.x - first?.x, last?.y - first?.y) > 0.5;
  const isWanted = places.some((place) => place?.isAside && place.gap > 0 && ((place.crosses && moves) || playback.involved.has(name)));
  return Array.from(places, (place) => (isWanted && place?.gap >= 0 ? place.gap : null));
}

/** How the ego's frame lies at a moment. The samples say where it is within the ego's box. */
function egoFrame(playback, index) {
  const first = playback.sensed.findIndex((sample, row) => sample?.time === playback.time[row] && playback.ego[row]);
  const ego = playback.ego[index];
  if (first < 0) return ego;
  const [box, { origin }] = [playback.ego[first], playback.sensed[first]];
  const offset = placed({ x: 0, y: 0, yaw: -box.yaw }, origin.x - box.x, origin.y - box.y);
  return { ...placed(ego, offset.x, offset.y), yaw: ego.yaw };
}

const viewPose = (view, frame) => (view.fixed ? view : { ...placed(frame, view.x, view.y), yaw: frame.yaw + view.yaw });

function isInView(view, frame, outline) {
  const pose = viewPose(view, frame);
  return [[0, 0], [1, 1], [1, -1], [-1, 1], [-1, -1]].some(([along, across]) => {
    const corner = placed(outline, (along * outline.length) / 2, (across * outline.width) / 2);
    const { x, y } = placed({ x: 0, y: 0, yaw: -pose.yaw }, corner.x - pose.x, corner.y - pose.y);
    return Math.abs(Math.atan2(y, x)) <= view.half && Math.hypot(x, y) <= (view.range ?? Infinity);
  });
}

/** A level and its words, given the fields of view that hold the actor. A bag does not say what they are. */
function whyNoReturns(views, areKnown) {
  const roles = views.map(({ role }) => role).join(", ");
  if (!areKnown) return ["no returns", "none from a lidar or a radar"];
  if (!roles) return ["out of view", "outside every field of view"];
  if (views.every(({ kind }) => kind === "camera")) return ["in view", `within the angle of ${roles}, whose pictures are not kept`];
  return ["no returns", `within the angle and range of ${roles}, but hidden or missed`];
}

/** For each moment, a `level` from "out of view" to "targeted", and the evidence in `words`. */
function awarenessOf(playback, name) {
  const outlines = outlinesOf(playback, name);
  const hasTracks = playback.sensed.some((sample) => sample?.tracks.length);
  return Array.from(playback.sensed, (sample, index) => {
    if (!sample || !outlines[index] || !playback.ego[index]) return { level: "", words: "" };
    const groups = [...groupBy(sample.returns.filter(({ on }) => on === name), ({ kind }) => kind)];
    const returns = groups.map(([kind, some]) => counted(some.reduce((sum, { total }) => sum + total, 0), `${kind} return`)).join(" and ");
    const own = sample.tracks.filter(({ on }) => on === name);
    const track = own.find(({ isTarget }) => isTarget) ?? own[0];
    const frame = egoFrame(playback, index);
    const views = playback.views.filter((view) => isInView(view, frame, outlines[index]));
    const unseen = whyNoReturns(views, playback.views.length > 0);
    const held = track
      ? `track ${track.id} (${track.kind === "unknown" ? "" : `${track.kind}, `}existence ${plain(track.existence)})${track.isTarget ? " is the policy's target" : ""}`
      : hasTracks ? "no track" : "the policy gave no tracks in this run";
    const level = track ? (track.isTarget ? "targeted" : "tracked") : returns ? "returns" : unseen[0];
    return { level, words: `${returns || unseen[1]}; ${held}` };
  });
}

const levelClass = (level) => `level-${level.replaceAll(" ", "-")}`;

function subjectOf(playback, name) {
  return { name, gaps: gapsToCrossing(playback, name), awareness: awarenessOf(playback, name) };
}
