// Names in the view from above. Each takes the nearest free place, so the first to ask are never lost.

const TAG_HEIGHT = 16;

class Labels {
  #pen;
  #size;
  #taken = [];

  constructor(pen, width, height) {
    [this.#pen, this.#size] = [pen, { width, height }];
    pen.font = "12px system-ui, sans-serif";
  }

  /** No tag will cover this. A spot has a middle, and half its size each way. */
  keepClear({ x, y, halfWidth, halfHeight }) {
    this.#taken.push({ left: x - halfWidth, top: y - halfHeight, width: 2 * halfWidth, height: 2 * halfHeight });
  }

  /** Tries `rows` places on either side of a spot, starting on that of `side`: -1 above and 1 below. */
  add(text, spot, side, rows) {
    const [pen, size] = [this.#pen, this.#size];
    if (Math.abs(spot.x - size.width / 2) > size.width / 2 + spot.halfWidth || Math.abs(spot.y - size.height / 2) > size.height / 2 + spot.halfHeight) return;
    const width = pen.measureText(text).width + 8;
    const left = clamp(spot.x - width / 2, 0, size.width - width);
    const away = (row) => spot.halfHeight + 4 + TAG_HEIGHT / 2 + row * (TAG_HEIGHT + 2);
    const tops = Array.from({ length: rows }, (_, row) => [side, -side].map((way) => spot.y + way * away(row) - TAG_HEIGHT / 2)).flat();
    const covers = (top, box) => top < box.top + box.height && box.top < top + TAG_HEIGHT && left < box.left + box.width && box.left < left + width;
    const top = tops.find((place) => place >= 0 && place + TAG_HEIGHT <= size.height && !this.#taken.some((box) => covers(place, box)));
    if (top === undefined) return;
    this.#taken.push({ left, top, width, height: TAG_HEIGHT });
    const isBelow = top > spot.y;
    pen.fillStyle = "#ffffffe0";
    pen.fillRect(left, top, width, TAG_HEIGHT);
    pen.fillRect(spot.x - 0.5, spot.y + (isBelow ? 1 : -1) * spot.halfHeight, 1, isBelow ? top - spot.y - spot.halfHeight : top + TAG_HEIGHT - spot.y + spot.halfHeight);
    pen.fillStyle = PAINT.ink;
    pen.fillText(text, left + 4, top + 12);
  }
}
