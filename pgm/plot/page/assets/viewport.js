// Panning and zooming, by mouse, wheel, touch or a call.

const MARGIN = 24;
const LEAST_DRAG = 6; // A pointer that moves fewer pixels has clicked.
const MOST_SCALE = 3;
const MOST_FITTED_SCALE = 1.25;
const READABLE_SCALE = 0.8;

class Viewport {
  constructor(stage, world, [width, height]) {
    Object.assign(this, { stage, world, width, height, x: 0, y: 0, scale: 1, fitted: true });
    this.pointers = new Map();
    this.dragged = false;
    stage.addEventListener("pointerdown", (event) => this.press(event));
    addEventListener("pointermove", (event) => this.drag(event));
    for (const end of ["pointerup", "pointercancel"]) {
      addEventListener(end, (event) => this.pointers.delete(event.pointerId));
    }
    stage.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    new ResizeObserver(() => this.fitted && this.fit()).observe(stage);
    this.fit();
  }

  place(x, y, scale) {
    Object.assign(this, { x, y, scale, fitted: false });
    this.world.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
  }

  get fittingScale() {
    const across = (this.stage.clientWidth - 2 * MARGIN) / this.width;
    const down = (this.stage.clientHeight - 3 * MARGIN) / this.height;
    return Math.max(Math.min(across, down, MOST_FITTED_SCALE), 0.005);
  }

  /** The network stands a little above the middle, clear of the zoom buttons. */
  fit() {
    const scale = this.fittingScale;
    this.centre(this.width / 2, (this.height + MARGIN / scale) / 2, scale);
    this.fitted = true;
  }

  centre(x, y, scale) {
    const { clientWidth, clientHeight } = this.stage;
    this.place(clientWidth / 2 - x * scale, clientHeight / 2 - y * scale, scale);
  }

  pan(across, down) {
    this.place(this.x + across, this.y + down, this.scale);
  }

  /** Zoom about a point of the stage, which stays where it is. */
  zoom(factor, x = this.stage.clientWidth / 2, y = this.stage.clientHeight / 2) {
    const scale = Math.min(Math.max(this.scale * factor, this.fittingScale / 2), MOST_SCALE);
    const change = scale / this.scale;
    this.place(x - (x - this.x) * change, y - (y - this.y) * change, scale);
  }

  /** Move only if the element is out of sight or too small to read. */
  reveal(element) {
    const box = element.getBoundingClientRect();
    const stage = this.stage.getBoundingClientRect();
    const inSight =
      box.left >= stage.left && box.right <= stage.right &&
      box.top >= stage.top && box.bottom <= stage.bottom;
    if (inSight && this.scale >= READABLE_SCALE) return;
    const x = (box.left + box.width / 2 - stage.left - this.x) / this.scale;
    const y = (box.top + box.height / 2 - stage.top - this.y) / this.scale;
    this.centre(x, y, Math.max(this.scale, READABLE_SCALE));
  }

  pointOf({ clientX, clientY }) {
    const { left, top } = this.stage.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  press(event) {
    if (event.button !== 0) return;
    this.pointers.set(event.pointerId, this.pointOf(event));
    this.dragged = this.pointers.size > 1;
  }

  drag(event) {
    const before = this.pointers.get(event.pointerId);
    if (!before) return;
    const now = this.pointOf(event);
    const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
    if (!this.dragged && distance(before, now) < LEAST_DRAG) return;
    // Once the stage has captured the pointer, letting go is no click on the card beneath it.
    this.stage.setPointerCapture(event.pointerId);
    this.dragged = true;
    this.pointers.set(event.pointerId, now);
    const other = [...this.pointers.values()].find((point) => point !== now);
    if (!other) this.pan(now.x - before.x, now.y - before.y);
    else this.zoom(distance(now, other) / (distance(before, other) || 1), other.x, other.y);
  }

  wheel(event) {
    const hostScrolls = inNotebook && !document.fullscreenElement;
    if (hostScrolls && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const { x, y } = this.pointOf(event);
    this.zoom(Math.exp(-Math.max(-25, Math.min(event.deltaY, 25)) / 150), x, y);
  }
}
