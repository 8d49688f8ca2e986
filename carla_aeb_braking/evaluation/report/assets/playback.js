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

async function decodePlayback(text) {
  const [format, packed] = text.split(":");
  if (format !== PLAYBACK_FORMAT) throw new Error("it is not in the format of this page");
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const inflated = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  const data = await new Response(inflated).json().catch(() => Promise.reject(new Error("it is damaged")));
  const count = data.time.length;
  if (!count) throw new Error("the run ended before its first tick");
  const contact = fromChanges(data.contact_with, count);
  return {
    ticks: data.ticks,
    time: fromSteps(data.time, 1000),
    // The speed after an impact would read as if the car had stopped in time.
    speed: fromSteps(data.speed, 1000 / 3.6).map((speed, index) => (contact[index] ? null : speed)),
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

/** The moments at which a list of texts takes a new value. */
const changesOf = (texts) => [...texts.keys()].filter((index) => index === 0 || texts[index] !== texts[index - 1]);

const STATES = ["cruise", "warning", "braking", "recover"];
const stateClass = (state) => `state-${STATES.includes(state) ? state : "other"}`;
