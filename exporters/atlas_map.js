// The map: a dot for each drawing, and as many thumbnails as fit without covering each other.
"use strict";

/** Text goes in as text, never as markup. */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const pictureOf = (item) => element("img", { src: `data:image/webp;base64,${item.image}`, alt: "" });

class DrawingMap {
  static PIN_PX = 68;

  constructor(area, choose) {
    Object.assign(this, { area, choose, shown: [], marked: [], pins: new Map(), x: 0, y: 0, zoom: 1 });
    new ResizeObserver(() => this.draw()).observe(area);
    area.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.06 : 0.002)), ...this.fromMiddle(event));
    });
    let last = null;
    let draggedPx = 0;
    area.onpointerdown = (event) => ([last, draggedPx] = [event, 0]);
    window.onpointermove = (event) => {
      if (!event.buttons) last = null;
      if (!last) return;
      const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
      [last, draggedPx] = [event, draggedPx + Math.hypot(dx, dy)];
      this.x -= dx / this.zoom;
      this.y -= dy / this.zoom;
      this.draw();
    };
    area.onclick = (event) => {
      if (event.detail && draggedPx > 5) return; // a key has no detail
      const item = event.target.item ?? this.dotAt(...this.fromMiddle(event));
      if (item) choose(item);
    };
  }

  fromMiddle(event) {
    const box = this.area.getBoundingClientRect();
    return [event.clientX - box.x - box.width / 2, event.clientY - box.y - box.height / 2];
  }

  /** In pixels from the middle of the map. */
  spot(item) {
    return [(item.place[0] - this.x) * this.zoom, (item.place[1] - this.y) * this.zoom];
  }

  isInSight([x, y], marginPx) {
    return Math.abs(x) < this.area.clientWidth / 2 + marginPx && Math.abs(y) < this.area.clientHeight / 2 + marginPx;
  }

  dotAt(x, y) {
    let [found, least] = [null, 12];
    for (const item of this.shown) {
      const [dotX, dotY] = this.spot(item);
      const far = Math.hypot(dotX - x, dotY - y);
      if (far < least) [found, least] = [item, far];
    }
    return found;
  }

  zoomBy(factor, x = 0, y = 0) {
    this.x += (x / this.zoom) * (1 - 1 / factor);
    this.y += (y / this.zoom) * (1 - 1 / factor);
    this.zoom *= factor;
    this.draw();
  }

  fit(items) {
    if (!items.length) return;
    const zooms = [this.area.clientWidth, this.area.clientHeight].map((sidePx, axis) => {
      const values = items.map((item) => item.place[axis]).sort((a, b) => a - b);
      this["xy"[axis]] = (values[0] + values.at(-1)) / 2;
      return Math.max(1, sidePx - 1.5 * DrawingMap.PIN_PX) / Math.max(0.5, values.at(-1) - values[0]);
    });
    this.zoom = Math.min(...zooms);
    this.draw();
  }

  /** The chosen drawing first, and then its neighbours. */
  mark(items) {
    this.marked = items;
    if (items.length && !this.isInSight(this.spot(items[0]), -20)) [this.x, this.y] = items[0].place;
    this.draw();
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.area;
    const canvas = Object.assign(this.area.querySelector("canvas"), {
      width: width * devicePixelRatio,
      height: height * devicePixelRatio,
    });
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.translate(width / 2, height / 2);
    for (const item of this.marked.slice(1)) {
      pen.moveTo(...this.spot(this.marked[0]));
      pen.lineTo(...this.spot(item));
    }
    pen.stroke();
    const taken = [];
    const pinned = new Set();
    for (const item of new Set([...this.marked, ...this.shown])) {
      const [x, y] = this.spot(item);
      if (Math.abs(x) > width / 2 + 30 || Math.abs(y) > height / 2 + 30) continue;
      pen.beginPath();
      pen.arc(x, y, 3.5, 0, 2 * Math.PI);
      pen.fillStyle = item.colour;
      pen.fill();
      const [wide, tall] = item.size.map((share) => 10 + share * (DrawingMap.PIN_PX - 10));
      const covers = (box) => 2 * Math.abs(box.x - x) < box.wide + wide && 2 * Math.abs(box.y - y) < box.tall + tall;
      if (taken.some(covers)) continue;
      taken.push({ x, y, wide, tall });
      pinned.add(item);
      this.pin(item, x + width / 2, y + height / 2);
    }
    for (const [item, pin] of this.pins) if (!pinned.has(item) && this.pins.delete(item)) pin.remove();
  }

  pin(item, x, y) {
    if (!this.pins.has(item)) {
      this.pins.set(item, element("button", { item, title: item.citation }, pictureOf(item)));
      this.area.querySelector("#pins").append(this.pins.get(item));
    }
    const pin = this.pins.get(item);
    pin.className = item === this.marked[0] ? "pin chosen" : this.marked.includes(item) ? "pin near" : "pin";
    Object.assign(pin.style, { left: `${x}px`, top: `${y}px`, borderColor: item.colour });
  }
}
