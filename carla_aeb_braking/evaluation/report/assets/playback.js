// Reads what recording.py writes.

const PLAYBACK_FORMAT = "1";

function fromSteps(steps, scale) {
  let whole = 0;
  return steps.map((step) => (step === null ? null : (whole += step) / scale));
}

function fromChanges(changes, count) {
  const texts = new Array(count);
  changes.forEach(([first, text], number) => texts.fill(text, first, changes[number + 1]?.[0]));
  return texts;
}

/** One outline a moment, and undefined where the thing is not there. */
function fromTrack(track, count) {
  const [x, y, length, width] = ["x", "y", "length", "width"].map((name) => fromSteps(track[name], 100));
  const yaw = fromSteps(track.yaw, 1800 / Math.PI);
  const outlines = new Array(count);
  fromSteps(track.index, 1).forEach((index, row) => {
    if (x[row] === null || y[row] === null) return;
    const { name, kind = "ego" } = track;
    outlines[index] = { name, kind, x: x[row], y: y[row], yaw: yaw[row], length: length[row], width: width[row] };
  });
  return outlines;
}

/** A place that is given in the frame of `pose`, in the frame that holds the pose. */
function placed(pose, ahead, left) {
  const [cos, sin] = [Math.cos(pose.yaw), Math.sin(pose.yaw)];
  return { x: pose.x + ahead * cos - left * sin, y: pose.y + ahead * sin + left * cos };
}

/** For each moment, the newest sample of returns and tracks. */
function fromSamples(sensed, count) {
  const samples = new Array(count);
  if (!sensed) return samples;
  const [time, x, y, yaw] = [[sensed.time, 1000], [sensed.x, 100], [sensed.y, 100], [sensed.yaw, 18000 / Math.PI]].map((column) => fromSteps(...column));
  fromSteps(sensed.index, 1).forEach((first, row, firsts) => {
    const origin = { x: x[row], y: y[row], yaw: yaw[row] };
    const returns = sensed.returns[row].map(([kind, on, total, ahead, left]) => ({ kind, on, total, ahead: fromSteps(ahead, 10), left: fromSteps(left, 10) }));
    const tracks = sensed.tracks[row].map(([id, on, kind, ...tenths]) => {
      const [ahead, left, length, width, forward, sideways, heading, existence] = tenths.map((whole) => whole / 10);
      const velocity = placed({ x: 0, y: 0, yaw: origin.yaw }, forward, sideways);
      const box = { ...placed(origin, ahead, left), yaw: origin.yaw + heading / 5, length, width };
      return { id, on, kind, ...box, velocity, existence: existence / 2, isTarget: id === sensed.target[row] };
    });
    samples.fill({ time: time[row], origin, returns, tracks }, first, firsts[row + 1]);
  });
  return samples;
}

/** What the car really did: the fall in its speed over the last tick, or over at least `span` seconds. */
function decelerations(time, speed, span) {
  let from = 0;
  return speed.map((now, index) => {
    while (from + 1 < index && time[index] - time[from + 1] >= span) from++;
    if (now === null || speed[from] === null || time[index] - time[from] <= span / 2) return null;
    return (Math.abs(speed[from]) - Math.abs(now)) / 3.6 / (time[index] - time[from]);
  });
}

async function decodePlayback(text) {
  const [format, packed] = text.split(":");
  if (format !== PLAYBACK_FORMAT) throw new Error("it is not in the format of this page");
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const inflated = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  const data = await new Response(inflated).json().catch(() => Promise.reject(new Error("it is damaged")));
  const count = data.time.length;
  if (!count) throw new Error("the run ended before its first tick");
  const contact = fromChanges(data.contact_with, count);
  const time = fromSteps(data.time, 1000);
  // The speed after an impact would read as if the car had stopped in time.
  const speed = fromSteps(data.speed, 1000 / 3.6).map((value, index) => (contact[index] ? null : value));
  const ifRecorded = (steps) => (steps ? fromSteps(steps, 100) : time.map(() => null));
  return {
    ticks: data.ticks,
    time,
    speed,
    deceleration: decelerations(time, speed, data.brake.some(Number.isFinite) ? 0 : 0.5), // With no pedal it is a bag, whose speed is noisy.
    demandedDeceleration: ifRecorded(data.demand_mps2),
    ttc: ifRecorded(data.ttc_s),
    involved: new Set([...(data.threat ?? []), ...data.contact_with].map(([, name]) => name)),
    sensed: fromSamples(data.sensed, count),
    views: (data.views ?? []).map(([role, kind, fixed, x, y, yaw, half, range]) => ({ role, kind, fixed, x: x / 1000, y: y / 1000, yaw: yaw / 1000, half: half / 1000, range })),
    demand: fromSteps(data.demand, 100),
    brake: fromSteps(data.brake, 100),
    measuredGap: fromSteps(data.measured_gap_m, 100),
    trueGap: fromSteps(data.true_gap_m, 100),
    state: fromChanges(data.state, count),
    reason: fromChanges(data.reason, count),
    contact,
    ego: fromTrack(data.ego, count),
    others: data.others.map((track) => fromTrack(track, count)),
    ground: data.ground.map(([kind, x, y]) => ({ kind, x: fromSteps(x, 50), y: fromSteps(y, 50) })),
  };
}

/** The moment nearest to a time. */
function indexAt(playback, time) {
  const times = playback.time;
  const after = times.findIndex((candidate) => candidate >= time);
  if (after < 0) return times.length - 1;
  return after > 0 && time - times[after - 1] < times[after] - time ? after - 1 : after;
}

/** Both runs on one clock, with the old one as `old`. The one that ends first stays where it was. */
function overlaid(playback, old) {
  const time = [...playback.time, ...old.time.filter((when) => when > playback.time.at(-1) + 1e-6)];
  const onClock = (run) => {
    const rows = time.map((when) => indexAt(run, when));
    const held = (values) => rows.map((row) => values[row]);
    const ended = (values, blank) => rows.map((row, index) => (time[index] > run.time.at(-1) + 1e-6 ? blank : values[row]));
    const numbers = ["speed", "deceleration", "demandedDeceleration", "ttc", "demand", "brake", "measuredGap", "trueGap"];
    return {
      ...run,
      ...Object.fromEntries(numbers.map((name) => [name, ended(run[name], null)])),
      ...Object.fromEntries(["state", "reason"].map((name) => [name, ended(run[name], "")])),
      time,
      sensed: ended(run.sensed, undefined),
      contact: held(run.contact),
      ego: held(run.ego),
      others: run.others.map(held),
    };
  };
  return { ...onClock(playback), old: onClock(old) };
}

/** The moments at which a list of texts takes a new value. */
const changesOf = (texts) => [...texts.keys()].filter((index) => index === 0 || texts[index] !== texts[index - 1]);

const STATES = ["cruise", "warning", "braking", "recover"];
const stateClass = (state) => `state-${STATES.includes(state) ? state : "other"}`;
