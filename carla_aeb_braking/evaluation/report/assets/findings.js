// What a run showed beside its verdict, in sentences.

const seconds = (value) => `${plain(value)} s`;

const groundTruthNote = (roles) =>
  `The rig gave ground truth, as no real sensor does (${roles.join(", ")}), so the result may not hold on the road.`;

const contactNote = (run) =>
  hasContact(run) && `${run.collision ? `Hit ${run.collided_with ?? "something"}` : "A repeat had a contact"} at ${kph(impactOf(run))}.`;

function conflictFinding({ conflict, conflict_with: other, margin_m: margin, collision }) {
  const course = conflict ? `With no AEB the ego hits ${other ? `'${other}'` : "something"}.` : "There is no conflict: with no AEB the ego hits nothing.";
  const room = `In this run the margin was ${metres(margin)}${collision ? ", which is below 0 by how bad the contact was" : ""}.`;
  return [typeof conflict === "boolean" && course, typeof margin === "number" && room].filter(Boolean).join(" ");
}

function avoidableFinding({ avoidable, threat_time_s: threat, latest_braking_s: latest, system_delay_s: delay }) {
  if (typeof avoidable !== "boolean") return null;
  const known = threat == null ? "The threat was never both in sight and on course" : `The threat was in sight and on course from ${seconds(threat)}`;
  const chance = latest == null ? "no braking avoids it" : `full braking avoids it until ${seconds(latest)}`;
  const allowed = delay == null ? "" : ` An AEB is allowed ${seconds(delay)} to react.`;
  return `The contact was ${avoidable ? "avoidable" : "unavoidable"}. ${known}, and ${chance}.${allowed}`;
}

function twinFinding({ twin }) {
  if (!twin) return null;
  const what = `Its twin is the same drive without ${twin.without.map((name) => `'${name}'`).join(" and ")}.`;
  return twin.drew
    ? `${what} The ${twin.drew} there cannot have come from sensing the target, so the case fails.`
    : `${what} It drew no warning and no braking in ${seconds(twin.duration_s)}.`;
}

function repeatsFinding({ repeats }) {
  if (!repeats) return null;
  const each = (run) => {
    const why = run.reasons.join(" ") || contactNote(run);
    return `${run.verdict} with seed ${run.seed}${why ? ` (${why})` : ""}`;
  };
  return `By its criteria alone, its ${counted(repeats.length, "run")} gave: ${repeats.map(each).join(", ")}.`;
}

function warningsFinding({ conflict, measures: { warning_count: count, warned_s: length } }) {
  return conflict === false && count > 0 && `It gave ${counted(count, "warning")}, for ${seconds(length)} in all.`;
}

const findingsOf = (run) =>
  [
    markOf(run) === "touched" && `${contactNote(run)} The criteria allow that contact.`,
    ...[conflictFinding, avoidableFinding, warningsFinding, twinFinding, repeatsFinding].map((finding) => finding(run)),
    run.degraded.length > 0 && `The AEB ran degraded: ${run.degraded.join("; ")}.`,
    run.ground_truth_sensors.length > 0 && groundTruthNote(run.ground_truth_sensors),
  ].filter(Boolean);

/** Moments of the case that the replay can go to. */
const momentsOf = ({ threat_time_s: threat, latest_braking_s: latest, brake_time_s: braked, states }) =>
  [[threat, "threat in sight"], [latest, "last chance to brake"], [!states?.includes("braking") && braked, "brakes"]].filter(([time]) => typeof time === "number");
