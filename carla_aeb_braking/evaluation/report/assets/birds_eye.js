// The run from above. The view follows the ego, which drives to the right.

const PAINT = {
  verge: "#dde7d2", road: "#5b6068", sidewalk: "#bdb6aa", line: "#f2f2f2", barrier: "#1b2430",
  ego: "#4aa8ff", vehicle: "#f5f5f5", person: "#ffb02e", object: "#b9a5e0",
  "vehicle in traffic": "#a9b2be", "person in traffic": "#c99a56",
  warning: "#ffd23e", braking: "#ff4d3d", measured: "#ffffff", ink: "#1b2430",
  lidar: "#5ce65c", radar: "#ff8ae2", camera: "#8fb8ff", track: "#00e1ff", target: "#ff4d3d", old: "#ffe14d",
};
const AREAS = ["sidewalk", "road"];
const EGO_PLACE = 0.22; // Of the view's width.

function groundPaths(playback) {
  return playback.ground.map(({ kind, x, y }) => {
    const path = new Path2D();
    x.forEach((east, index) => path.lineTo(east, y[index]));
    if (AREAS.includes(kind)) path.closePath();
    return { kind, path };
  });
}

/** Metres across: enough for the road ahead, the nearest thing, the nearest person, the subject and the gap. */
function autoWidths(playback, aspect, subject) {
  const inTraffic = playback.others.some((track) => track.some((other) => !takesPart(other, playback)));
  const wanted = playback.time.map((_, index) => {
    const ego = playback.ego[index];
    const [cos, sin] = [Math.cos(ego?.yaw), Math.sin(ego?.yaw)];
    const need = (other) => {
      const [east, north] = [other.x - ego.x, other.y - ego.y];
      const [ahead, aside] = [east * cos + north * sin, north * cos - east * sin];
      return ahead < -8 ? Infinity : Math.max(ahead * 1.4, Math.abs(aside) * 2.3 * aspect);
    };
    const others = playback.others.map((track) => track[index]).filter((other) => ego && other && takesPart(other, playback));
    const nearest = [others, others.filter(({ kind }) => kind === "person"), others.filter((other) => other === subject[index])]
      .map((some) => Math.min(...some.map(need)));
    const gap = Math.max(playback.trueGap[index], playback.measuredGap[index]);
    const reach = Math.max(...nearest.filter(Number.isFinite), gap * 1.4 + 5, playback.speed[index] / 2, inTraffic ? 60 : 0);
    return clamp(reach + 10, 30, 260);
  });
  // The view changes by at most 40 m a second, and is wide before it has to be.
  const ease = (index, other) => {
    wanted[index] = Math.max(wanted[index], wanted[other] - 40 * Math.abs(playback.time[index] - playback.time[other]));
  };
  for (let index = 1; index < wanted.length; index++) ease(index, index - 1);
  for (let index = wanted.length - 2; index >= 0; index--) ease(index, index + 1);
  return wanted;
}

function paintGround(pen, ground, pixel) {
  const each = (wanted, paint) => ground.forEach(({ kind, path }) => kind === wanted && paint(path));
  pen.lineWidth = pixel;
  for (const kind of AREAS) {
    pen.fillStyle = pen.strokeStyle = PAINT[kind];
    each(kind, (path) => {
      pen.fill(path);
      pen.stroke(path); // Closes the hairline between two sections.
    });
  }
  for (const [kind, colour, width, dashes] of [
    ["broken", PAINT.line, 0.12, [3, 6]],
    ["solid", PAINT.line, 0.12, []],
    ["barrier", PAINT.barrier, 0.3, []],
  ]) {
    pen.strokeStyle = colour;
    pen.lineWidth = Math.max(width, width * 7 * pixel);
    pen.setLineDash(dashes);
    each(kind, (path) => pen.stroke(path));
  }
}

function paintOutline(pen, outline, pixel, edge) {
  // A person stays visible from afar.
  const [length, width] = [outline.length, outline.width].map((side) => Math.max(side, 6 * pixel));
  pen.save();
  pen.translate(outline.x, outline.y);
  pen.rotate(outline.yaw);
  pen.fillStyle = PAINT[outline.kind] ?? PAINT.object;
  pen.strokeStyle = edge ?? PAINT.ink;
  pen.lineWidth = (edge ? 4 : 2) * pixel;
  pen.strokeRect(-length / 2, -width / 2, length, width);
  pen.fillRect(-length / 2, -width / 2, length, width);
  if (outline.kind !== "object" && length > 12 * pixel) {
    const nose = Math.min(length, width) / 3;
    pen.fillStyle = PAINT.ink;
    pen.beginPath();
    pen.lineTo(length / 2 - nose * 0.4, 0);
    pen.lineTo(length / 2 - nose * 1.4, nose * 0.8);
    pen.lineTo(length / 2 - nose * 1.4, -nose * 0.8);
    pen.fill();
  }
  pen.restore();
}

function paintViews(pen, playback, index, pixel) {
  const frame = egoFrame(playback, index);
  for (const view of playback.views) {
    const { x, y, yaw } = viewPose(view, frame);
    pen.beginPath();
    if (view.half < Math.PI - 0.01) pen.moveTo(x, y);
    pen.arc(x, y, view.range ?? 1000, yaw - view.half, yaw + view.half);
    pen.closePath();
    [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = [`${PAINT[view.kind]}14`, `${PAINT[view.kind]}b0`, pixel];
    pen.fill();
    pen.stroke();
  }
}

/** Those on an actor move with it until the next sample. */
function paintReturns(pen, sample, others, pixel) {
  [pen.strokeStyle, pen.lineWidth] = [PAINT.ink, pixel];
  for (const { kind, on, ahead, left } of sample.returns) {
    const frame = on === null ? sample.origin : others.find(({ name }) => name === on);
    if (!frame) continue;
    pen.fillStyle = PAINT[kind];
    pen.beginPath();
    ahead.forEach((along, row) => {
      const { x, y } = placed(frame, along, left[row]);
      if (kind === "radar") return pen.rect(x - 2 * pixel, y - 2 * pixel, 4 * pixel, 4 * pixel);
      pen.moveTo(x + 1.8 * pixel, y);
      pen.arc(x, y, 1.8 * pixel, 0, 2 * Math.PI);
    });
    pen.stroke();
    pen.fill();
  }
}

/** An empty box, a little larger than the thing so that it shows around a true outline. */
function paintFrame(pen, box, pixel, colour, dashes = []) {
  const [length, width] = [box.length, box.width].map((side) => Math.max(side, 6 * pixel) + 5 * pixel);
  pen.save();
  pen.translate(box.x, box.y);
  pen.rotate(box.yaw);
  pen.setLineDash(dashes.map((dash) => dash * pixel));
  for (const [style, thickness] of [[`${PAINT.ink}90`, 3.5], [colour, 2]]) {
    [pen.strokeStyle, pen.lineWidth] = [style, thickness * pixel];
    pen.strokeRect(-length / 2, -width / 2, length, width);
  }
  pen.restore();
}

/** Each moves on at its own velocity until the next sample. Its line is the way that it goes in a second. */
function paintTracks(pen, sample, time, pixel) {
  for (const track of sample.tracks) {
    const [{ velocity }, age] = [track, time - sample.time];
    const [x, y] = [track.x + velocity.x * age, track.y + velocity.y * age];
    const colour = track.isTarget ? PAINT.target : PAINT.track;
    paintFrame(pen, { ...track, x, y }, pixel, colour, track.existence < 0.5 ? [3, 3] : []);
    [pen.strokeStyle, pen.lineWidth] = [colour, 1.5 * pixel];
    pen.stroke(new Path2D(`M${x} ${y}l${velocity.x} ${velocity.y}`));
  }
}

/** The entries of the key: a name, a shape, a colour, and the layer that it switches, if any. */
function keyOf(playback) {
  const kinds = distinct(playback.others.map((track) => track.find(Boolean)?.kind)).filter((kind) => Object.hasOwn(PAINT, kind));
  const samples = distinct(playback.sensed).filter(Boolean);
  const tracks = samples.flatMap((sample) => sample.tracks);
  return [
    ...["ego", ...kinds].map((kind) => [kind, "box", PAINT[kind]]),
    playback.old && ["old run", "dashed", PAINT.old],
    playback.measuredGap.some((gap) => gap !== null) && ["measured gap", "line", PAINT.measured],
    ...distinct(playback.views.map(({ kind }) => kind)).map((kind) => [`${kind} view`, "sector", PAINT[kind], "views"]),
    ...distinct(samples.flatMap((sample) => sample.returns.map(({ kind }) => kind))).map((kind) => [`${kind} return`, kind, PAINT[kind], "returns"]),
    tracks.length > 0 && ["track", "frame", PAINT.track, "tracks"],
    tracks.some(({ existence }) => existence < 0.5) && ["doubtful track", "dashed", PAINT.track, "tracks"],
    tracks.some(({ isTarget }) => isTarget) && ["policy's target", "frame", PAINT.target, "tracks"],
  ].filter(Boolean);
}

/** Returns the function that paints a moment with some layers, so many metres wide or, with 0, as wide as it needs. */
function birdsEye(canvas, playback, subject) {
  const [width, height, density] = [canvas.clientWidth, canvas.clientHeight, devicePixelRatio];
  [canvas.width, canvas.height] = [width * density, height * density];
  const pen = canvas.getContext("2d");
  const ground = groundPaths(playback);
  const widths = autoWidths(playback, width / height, outlinesOf(playback, subject.name));
  const screen = new DOMMatrix().scale(density);

  return (index, across, layers) => {
    const ego = playback.ego[index];
    pen.setTransform(screen);
    pen.fillStyle = PAINT.verge;
    pen.fillRect(0, 0, width, height);
    if (!ego) return;
    const scale = width / (across || widths[index]);
    const [egoX, egoY, pixel] = [width * EGO_PLACE, height / 2, 1 / scale];
    const view = new DOMMatrix().translate(egoX, egoY).scale(scale, -scale).rotate((-ego.yaw * 180) / Math.PI).translate(-ego.x, -ego.y);
    const [others, oldOthers] = [playback, playback.old].map((run) => run?.others.map((track) => track[index]).filter(Boolean) ?? []);
    const [state, contact, gap, sample] = [playback.state, playback.contact, playback.measuredGap, playback.sensed].map((values) => values[index]);
    const oldEgo = playback.old?.ego[index];
    const hasMoved = (old) => !others.some((other) => other.name === old.name && Math.hypot(other.x - old.x, other.y - old.y) < 0.1);

    pen.setTransform(screen.multiply(view));
    paintGround(pen, ground, pixel);
    if (layers.has("views")) paintViews(pen, playback, index, pixel);
    for (const other of others) paintOutline(pen, other, pixel, other.name === contact ? PAINT.braking : null);
    paintOutline(pen, ego, pixel, state === "warning" || state === "braking" ? PAINT[state] : null);
    for (const old of [oldEgo, ...oldOthers.filter(hasMoved)].filter(Boolean)) paintFrame(pen, old, pixel, PAINT.old, [5, 4]);
    if (sample && layers.has("returns")) paintReturns(pen, sample, others, pixel);
    if (sample && layers.has("tracks")) paintTracks(pen, sample, playback.time[index], pixel);

    pen.setTransform(screen);
    const [bumper, side] = [egoX + (ego.length / 2) * scale, (ego.width / 2) * scale];
    if (gap !== null) {
      pen.strokeStyle = ground.length ? PAINT.measured : PAINT.ink;
      pen.lineWidth = 1.5;
      pen.stroke(new Path2D(`M${bumper} ${egoY}h${gap * scale}m0 ${-side}v${2 * side}`));
    }
    const spotOf = (outline) => {
      const { x, y } = view.transformPoint({ x: outline.x, y: outline.y });
      const [cos, sin] = [Math.cos, Math.sin].map((part) => (Math.abs(part(outline.yaw - ego.yaw)) * scale) / 2);
      return { x, y, halfWidth: Math.max(5, cos * outline.length + sin * outline.width), halfHeight: Math.max(5, sin * outline.length + cos * outline.width) };
    };
    const labels = new Labels(pen, width, height);
    const bar = roundTicks(0, 50 / scale, 1)[1];
    pen.fillStyle = PAINT.ink;
    pen.fillRect(10, height - 12, bar * scale, 3);
    labels.add(`${plain(bar)} m`, { x: 10 + (bar * scale) / 2, y: height - 10, halfWidth: 0, halfHeight: 0 }, -1, 1);
    const rank = (other) => (other.name === subject.name ? 0 : other.kind.startsWith("person") ? 1 : 2);
    const distance = (other) => Math.hypot(other.x - ego.x, other.y - ego.y);
    const named = others.filter((other) => takesPart(other, playback)).sort((a, b) => rank(a) - rank(b) || distance(a) - distance(b));
    for (const outline of [ego, ...named]) labels.keepClear(spotOf(outline));
    const name = (other) => {
      const spot = spotOf(other);
      labels.add(shortened(other.name, 24), spot, spot.y > egoY + side / 2 ? 1 : -1, rank(other) < 2 ? 8 : 2);
    };
    named.filter((other) => rank(other) < 2).forEach(name);
    if (contact) labels.add(`✕ contact with ${shortened(contact, 24)}`, { ...spotOf(ego), x: bumper }, 1, 8);
    labels.add("ego", spotOf(ego), -1, 3);
    if (oldEgo) labels.add(playback.old.contact[index] ? "old: ✕ contact" : "old", spotOf(oldEgo), -1, 4);
    named.filter((other) => rank(other) === 2).forEach(name);
  };
}
