// The clock that the slider, the curves and the view from above share.

const MOST_EVENTS = 24;

class Player {
  #playback = null;
  #index = 0;
  #frame = null;
  #width = 0;
  #paint;
  #moveCursor;
  #subject;

  constructor() {
    byId("play").onclick = () => this.toggle();
    byId("time").oninput = (event) => this.seek(event.target.valueAsNumber);
    byId("zoom").onchange = byId("layers").onchange = () => this.#show(this.#index);
    byId("subject").onchange = () => this.#follow(byId("subject").value);
    // A frame later, since the curves' height is set by laying them out.
    new ResizeObserver(() => requestAnimationFrame(() => this.#layOut())).observe(byId("curves"));
  }

  /** With null, it puts the player away. `moments` are further times to go to, each with its name. */
  load(playback, moments, conflictWith) {
    this.pause();
    [this.#playback, this.#index] = [playback, 0];
    byId("player").hidden = !playback;
    if (!playback) return;
    const { time, state, contact, ticks } = playback;
    byId("time").max = time.length - 1;
    const events = changesOf(state)
      .filter((index) => state[index] && (index > 0 || state[index] !== "cruise"))
      .slice(0, MOST_EVENTS)
      .map((index) => [index, state[index]]);
    const hit = contact.findIndex(Boolean);
    if (hit >= 0) events.push([hit, "contact"]);
    const oldHit = playback.old?.contact.findIndex(Boolean);
    if (oldHit >= 0) events.push([oldHit, "old contact"]);
    events.push(...moments.map(([when, name]) => [indexAt(playback, when), name]));
    events.sort(([one], [other]) => one - other);
    refill(byId("events"), events.length > 0 && html("span", { class: "quiet" }, "Go to"), events.map(([index, name]) => {
      const button = html("button", { class: stateClass(name) }, `${name} ${time[index].toFixed(2)} s`);
      button.onclick = () => this.seek(index);
      return button;
    }));
    byId("thinned").textContent = ticks > time.length ? `A long run: ${time.length} of its ${counted(ticks, "tick")} are kept.` : "";
    const key = keyOf(playback);
    refill(byId("key"), key.map(([name, shape, colour]) => html("span", {}, html("i", { class: shape, style: `--paint:${colour}` }), name)));
    for (const box of byId("layers").querySelectorAll("input")) box.parentNode.hidden = !key.some((entry) => entry[3] === box.value);
    const names = subjectsOf(playback, conflictWith);
    refill(byId("subject"), names.map((name) => html("option", { value: name }, name)));
    byId("following").hidden = names.length < (playback.sensed.some(Boolean) ? 1 : 2);
    this.#follow(names[0]);
  }

  seek(index) {
    this.pause();
    this.#show(index);
  }

  step(count) {
    if (this.#playback) this.seek(clamp(this.#index + count, 0, this.#playback.time.length - 1));
  }

  pause() {
    cancelAnimationFrame(this.#frame);
    this.#frame = null;
    byId("play").textContent = "Play";
  }

  toggle() {
    if (this.#frame !== null || !this.#playback) return this.pause();
    const times = this.#playback.time;
    let time = times[this.#index === times.length - 1 ? 0 : this.#index];
    let before = null;
    const advance = (now) => {
      time += (Math.min(now - (before ?? now), 250) / 1000) * byId("rate").value;
      before = now;
      this.#show(indexAt(this.#playback, time));
      if (time >= times.at(-1)) this.pause();
      else this.#frame = requestAnimationFrame(advance);
    };
    byId("play").textContent = "Pause";
    this.#frame = requestAnimationFrame(advance);
  }

  #follow(name) {
    [this.#subject, this.#width] = [subjectOf(this.#playback, name), 0];
    this.#layOut();
  }

  #layOut() {
    const width = byId("curves").clientWidth;
    if (!this.#playback || !width || width === this.#width) return;
    this.#width = width;
    this.#moveCursor = drawCurves(byId("curves"), this.#playback, this.#subject, (index) => this.seek(index));
    this.#paint = birdsEye(byId("birds-eye"), this.#playback, this.#subject);
    this.#show(this.#index);
  }

  #show(index) {
    const { time, state, reason } = this.#playback;
    const clock = `${time[index].toFixed(2)} s`;
    this.#index = byId("time").value = index;
    byId("time").setAttribute("aria-valuetext", `${clock}, ${state[index]}`);
    byId("clock").textContent = clock;
    refill(byId("decision"), state[index] && html("span", { class: `badge ${stateClass(state[index])}` }, state[index]), " ", reason[index]);
    this.#moveCursor(index);
    const { level, words } = this.#subject.awareness[index];
    refill(byId("awareness"), level && html("span", { class: `badge ${levelClass(level)}` }, level), " ", words);
    const layers = [...byId("layers").querySelectorAll(":checked")].map((box) => box.value);
    this.#paint(index, Number(byId("zoom").value), new Set(layers));
  }
}
