// Draws a recording with its score curves and decision points, and lets the points be edited.
// Streamlit calls the default export again on every change of data, so edits are kept on the element.

const PIXELS_PER_MS = 0.05;
const LANE = 150, TOP = 26, BOTTOM = 10, AXIS = 20;
const HEARD_BEFORE_MS = 2500, HEARD_AFTER_MS = 1000;
const HINT = "Click a point to hear it, drag it to move it, double-click to add one. Keys: Tab, arrows, R, Delete.";

const xOf = (ms) => +(ms * PIXELS_PER_MS).toFixed(1);
const yOf = (channel, score) => +((channel + 1) * LANE - BOTTOM - score * (LANE - TOP - BOTTOM)).toFixed(1);
const player = () => document.querySelector(".st-key-lab-audio audio");

function draw(parent, name, attributes, text) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  if (text !== undefined) element.textContent = text;
  return parent.appendChild(element);
}

function scoreAt(curve, channel, ms) {
  for (const stream of curve.streams.filter((stream) => stream.channel === channel)) {
    const at = stream.time_ms.findLastIndex((time) => time <= ms);
    if (at >= 0 && ms - stream.time_ms[at] <= curve.staleAfterMs) return stream.score[at].toFixed(2);
  }
  return "unavailable";
}

class Bench {
  constructor(root) {
    this.root = root;
    this.svg = root.querySelector("svg");
    this.svg.onpointermove = (event) => this.hover(event);
    this.svg.onpointerup = () => this.release();
    this.svg.onclick = (event) => event.target.closest(".point") || this.seek(this.placeOf(event));
    this.svg.ondblclick = (event) => event.target.closest(".point") || this.add(this.placeOf(event));
    for (const button of root.querySelectorAll("[data-do]")) button.onclick = () => this[button.dataset.do]();
    this.timer = setInterval(() => this.follow(), 50);
  }

  update(data, tell) {
    if (data.version !== this.data?.version) {
      this.points = structuredClone(data.points);
      Object.assign(this, { selected: null, isEdited: false, channel: 0 });
    }
    Object.assign(this, { data, tell });
    this.durationMs = (1000 * data.peaks[0].length) / data.peaksPerSecond;
    const width = xOf(this.durationMs), height = data.peaks.length * LANE;
    this.svg.replaceChildren();
    this.svg.setAttribute("width", width);
    this.svg.setAttribute("height", height + AXIS);
    data.peaks.forEach((peaks, channel) => this.drawLane(peaks, channel, width));
    for (let ms = 0; ms < this.durationMs; ms += 2000) {
      draw(this.svg, "text", { x: xOf(ms) + 2, y: height + 13 }, `${ms / 1000} s`);
    }
    data.curves.forEach((curve) => this.drawCurve(curve));
    this.playhead = draw(this.svg, "line", { class: "playhead", y2: height });
    this.marks = new Map();
    this.points.forEach((point) => this.drawPoint(point));
    this.showState();
    this.showScores(null);
  }

  drawLane(peaks, channel, width) {
    const middle = yOf(channel, 0.5), step = 1000 / this.data.peaksPerSecond;
    const bars = peaks.map((peak, at) => (peak ? `M${xOf(at * step)} ${middle - peak / 2}v${peak}` : ""));
    draw(this.svg, "path", { class: "wave", d: bars.join("") });
    for (const score of [0, 0.5, 1]) {
      const y = yOf(channel, score);
      draw(this.svg, "line", { class: score === 0.5 ? "threshold" : "rule", x2: width, y1: y, y2: y });
      draw(this.svg, "text", { x: 2, y: y - 2 }, score === 1 ? `1 · channel ${channel}` : score);
    }
  }

  drawCurve(curve) {
    for (const { channel, time_ms: times, score } of curve.streams) {
      // A score holds until the next one, so the curve is drawn in steps.
      const steps = times.map((time, at) =>
        at && time - times[at - 1] <= curve.staleAfterMs
          ? `H${xOf(time)}V${yOf(channel, score[at])}`
          : `M${xOf(time)} ${yOf(channel, score[at])}`);
      draw(this.svg, "path", { class: "curve", stroke: curve.colour, d: steps.join("") });
    }
  }

  drawPoint(point) {
    const mark = draw(this.svg, "g", { class: "point", tabindex: 0, role: "button" });
    const top = point.channel * LANE;
    draw(mark, "line", { y1: top + 12, y2: top + LANE - BOTTOM });
    draw(mark, "circle", { cy: top + 12, r: 9 });
    draw(mark, "text", { y: top + 16 });
    mark.onfocus = () => this.select(point);
    mark.onpointerdown = (event) => {
      this.drag = { point, from: event.clientX, startMs: point.decision_ms };
      mark.setPointerCapture(event.pointerId);
    };
    mark.onkeydown = (event) => this.key(event, point);
    this.marks.set(point, mark);
    this.place(point);
  }

  place(point) {
    const mark = this.marks.get(point), label = point.may_reply ? "may reply" : "wait";
    mark.setAttribute("transform", `translate(${xOf(point.decision_ms)})`);
    mark.setAttribute("aria-label", `${point.decision_ms} ms, ${label}`);
    mark.dataset.reply = point.may_reply;
    mark.querySelector("text").textContent = +point.may_reply;
  }

  placeOf(event) {
    const box = this.svg.getBoundingClientRect();
    const channel = Math.min(this.data.peaks.length - 1, Math.floor((event.clientY - box.top) / LANE));
    return { ms: Math.round((event.clientX - box.left) / PIXELS_PER_MS), channel };
  }

  hover(event) {
    const drag = this.drag;
    if (!drag) return this.showScores(this.placeOf(event));
    drag.hasMoved ||= Math.abs(event.clientX - drag.from) > 3;
    if (drag.hasMoved) this.move(drag.point, drag.startMs + (event.clientX - drag.from) / PIXELS_PER_MS);
  }

  release() {
    if (this.drag && !this.drag.hasMoved) this.hear(this.drag.point);
    this.drag = null;
  }

  key(event, point) {
    const step = event.shiftKey ? 200 : 20;
    const action = {
      ArrowLeft: () => this.move(point, point.decision_ms - step),
      ArrowRight: () => this.move(point, point.decision_ms + step),
      Enter: () => this.hear(point), r: () => this.flip(), Delete: () => this.remove(),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }

  select(point) {
    this.selected = point;
    this.marks.forEach((mark, own) => mark.classList.toggle("selected", own === point));
    this.showState();
    this.showScores({ ms: point.decision_ms, channel: point.channel });
  }

  move(point, ms) {
    point.decision_ms = Math.round(Math.max(0, Math.min(this.durationMs, ms)));
    this.edited(point);
  }

  flip() {
    this.selected.may_reply = !this.selected.may_reply;
    this.edited(this.selected);
  }

  add({ ms, channel } = { ms: Math.round(1000 * player().currentTime), channel: this.channel }) {
    const point = { decision_ms: ms, channel, may_reply: true, line: 0 };
    this.points.push(point);
    this.drawPoint(point);
    this.edited(point);
    this.marks.get(point).focus();
  }

  remove() {
    this.marks.get(this.selected).remove();
    this.points.splice(this.points.indexOf(this.selected), 1);
    Object.assign(this, { selected: null, isEdited: true });
    this.showState();
  }

  save() {
    this.tell("save", this.points);
  }

  edited(point) {
    this.isEdited = true;
    this.place(point);
    this.select(point);
  }

  seek({ ms, channel }) {
    Object.assign(this, { channel, stopAtMs: null });
    player().currentTime = ms / 1000;
  }

  hear(point) {
    this.seek({ ms: Math.max(0, point.decision_ms - HEARD_BEFORE_MS), channel: point.channel });
    this.stopAtMs = point.decision_ms + HEARD_AFTER_MS;
    player().play();
  }

  follow() {
    const audio = player(), ms = 1000 * audio?.currentTime, strip = this.svg.parentElement;
    if (!audio || ms === this.shownMs) return;
    this.shownMs = ms;
    this.playhead.setAttribute("transform", `translate(${xOf(ms)})`);
    const offset = xOf(ms) - strip.scrollLeft;
    if (!this.stopAtMs && (offset < 0 || offset > strip.clientWidth)) strip.scrollLeft = xOf(ms) - 40;
    if (this.stopAtMs && ms >= this.stopAtMs) {
      audio.pause();
      this.stopAtMs = null;
    }
  }

  showState() {
    const button = (name) => this.root.querySelector(`[data-do=${name}]`);
    button("flip").disabled = button("remove").disabled = !this.selected;
    button("save").disabled = !this.isEdited;
    this.root.querySelector("[role=status]").textContent = this.isEdited ? "Not saved yet." : HINT;
  }

  showScores(place) {
    const values = this.data.curves.map((curve) => {
      const value = document.createElement("b");
      value.style.color = curve.colour;
      value.textContent = curve.name + (place ? `: ${scoreAt(curve, place.channel, place.ms)}` : "");
      return value;
    });
    this.root.querySelector(".readout").replaceChildren(place ? `${place.ms} ms` : "", ...values);
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".bench");
  root.bench ??= new Bench(root);
  root.bench.update(data, setTriggerValue);
  return () => clearInterval(root.bench.timer);
}
