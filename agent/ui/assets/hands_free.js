// Streams the microphone to the conversation's socket and plays the reply. Streamlit calls the
// default export again on every change of data, without cleaning up, so the call is kept on the element.

const CAPTURE = `registerProcessor("capture", class extends AudioWorkletProcessor {
  frame = new Int16Array(512);
  filled = 0;
  process([[samples = []]]) {
    for (const sample of samples) {
      this.frame[this.filled++] = Math.max(-1, Math.min(1, sample)) * 32767;
      if (this.filled === this.frame.length) {
        this.port.postMessage({ frame: this.frame, at: Date.now() });
        this.filled = 0;
      }
    }
    return true;
  }
});`;
const REPLACED = 4001;
const STALE_MS = 2000;
const MOST_BUFFERED_BYTES = 64000;
const LABELS = {
  CONNECTING: "Connecting", IDLE: "Ready", LISTENING: "Listening", THINKING: "Thinking",
  SPEAKING: "Speaking", TRANSFERRING: "Transferring", CLOSED: "Stopped",
  asleep: "Asleep", dictation: "Dictating",
};
const HINTS = {
  commands: "Say what you want done.",
  asleep: "Say “hey Sayso” to wake it.",
  dictation: "Say “new line”, “scratch that” or “stop dictation”.",
};

class Player {
  context = new AudioContext({ sampleRate: 24000 });
  sources = new Set();
  until = 0;

  play(pcm) {
    const samples = Float32Array.from(new Int16Array(pcm), (sample) => sample / 32768);
    const buffer = this.context.createBuffer(1, samples.length, 24000);
    buffer.copyToChannel(samples, 0);
    const source = new AudioBufferSourceNode(this.context, { buffer });
    source.connect(this.context.destination);
    source.onended = () => this.sources.delete(source);
    this.sources.add(source);
    this.until = Math.max(this.until, this.context.currentTime + 0.01);
    source.start(this.until);
    this.until += buffer.duration;
  }

  clear() {
    this.sources.forEach((source) => source.stop());
    this.until = 0;
    this.context.resume();
  }
}

class Call {
  player = new Player();
  tabs = new BroadcastChannel("sayso-hands-free");
  mode = "commands";
  retryMs = 250;

  constructor(bar) {
    this.bar = bar;
    bar.querySelector("button").onclick = () => this.send({ type: "interrupt" });
    this.tabs.postMessage("listening");
    this.tabs.onmessage = () => this.giveWay();
    this.showState("CONNECTING");
    this.listen().catch((error) => this.fail(remedyFor(error)));
  }

  update(data, tell) {
    const moved = this.data && this.data.session !== data.session;
    Object.assign(this, { data, tell });
    if (moved && this.socket) this.connect();
    else this.send({ type: "session.update", confirm: data.confirm });
  }

  async listen() {
    if (!navigator.mediaDevices) throw { name: "insecure" };
    const audio = { channelCount: 1, echoCancellation: true, noiseSuppression: true };
    this.stream = await navigator.mediaDevices.getUserMedia({ audio });
    if (this.stopped) return this.stop();
    this.stream.getTracks()[0].onended = () => this.fail(REMEDIES.NotFoundError);
    this.input = new AudioContext({ sampleRate: 16000 });
    const code = URL.createObjectURL(new Blob([CAPTURE], { type: "text/javascript" }));
    await this.input.audioWorklet.addModule(code);
    URL.revokeObjectURL(code);
    const capture = new AudioWorkletNode(this.input, "capture", { numberOfOutputs: 0 });
    capture.port.onmessage = ({ data }) => this.capture(data);
    this.input.createMediaStreamSource(this.stream).connect(capture);
    this.connect();
  }

  capture({ frame, at }) {
    const peak = frame.reduce((most, sample) => Math.max(most, Math.abs(sample)), 0);
    // In steps, because painting every frame takes processor time from the models.
    const level = Math.round(8 * Math.sqrt(peak / 32768)) / 8;
    const meter = this.bar.querySelector("progress");
    if (meter.value !== level) meter.value = level;
    const isFresh = Date.now() - at < STALE_MS && this.socket?.bufferedAmount < MOST_BUFFERED_BYTES;
    if (isFresh && this.socket.readyState === WebSocket.OPEN) this.socket.send(frame);
  }

  connect() {
    this.hangUp();
    if (this.stopped) return;
    const path = `/api/ws/audio/${encodeURIComponent(this.data.session)}`;
    const socket = (this.socket = new WebSocket(location.origin.replace("http", "ws") + path));
    const asleep = this.mode === "asleep";
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.send({ type: "session.update", confirm: this.data.confirm, asleep });
    socket.onmessage = ({ data }) =>
      typeof data === "string" ? this.receive(JSON.parse(data)) : this.player.play(data);
    socket.onclose = ({ code }) => {
      if (code === REPLACED) return this.giveWay();
      this.player.clear();
      this.showState("CONNECTING");
      this.retry = setTimeout(() => this.connect(), this.retryMs);
      this.retryMs = Math.min(2 * this.retryMs, 5000);
    };
  }

  receive(event) {
    switch (event.type) {
      case "session.ready":
        return (this.retryMs = 250);
      case "state":
        if (event.mode !== this.mode || !this.bar.querySelector(".words").textContent) {
          this.showWords(HINTS[(this.mode = event.mode)], "hint");
        }
        return this.showState(event.state);
      case "transcript.partial":
      case "transcript.final":
      case "dictation.text":
        return this.showWords(event.text, "heard");
      case "response.text":
        return this.mode === "commands" && this.showWords(event.text, "said");
      case "response.unvoiced":
      case "error":
        return (this.bar.querySelector(".notice").textContent = event.message);
      case "response.started":
        this.bar.querySelector(".notice").textContent = "";
        // Drawing the cards at once would delay a quick answer.
        return (this.redraw = setTimeout(() => this.tell("turn", Date.now()), 400));
      case "turn.result":
      case "turn.retracted":
      case "task.running":
      case "response.interrupted":
        clearTimeout(this.redraw);
        return this.tell("turn", Date.now());
      case "playback.pause":
        return this.player.context.suspend();
      case "playback.resume":
        return this.player.context.resume();
      case "playback.clear":
        return this.player.clear();
    }
  }

  send(control) {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(control));
  }

  showState(state) {
    const isPlain = this.mode === "commands" || !["IDLE", "LISTENING"].includes(state);
    this.bar.dataset.state = state;
    this.bar.querySelector(".badge").textContent = LABELS[isPlain ? state : this.mode];
  }

  showWords(words, kind) {
    const shown = this.bar.querySelector(".words");
    shown.textContent = words.length > 200 ? `…${words.slice(-200)}` : words;
    shown.dataset.kind = kind;
  }

  fail(remedy) {
    this.stop();
    this.showState("CLOSED");
    this.bar.querySelector(".notice").textContent = remedy;
  }

  giveWay() {
    this.stop();
    this.tell("replaced", true);
  }

  hangUp() {
    clearTimeout(this.retry);
    if (!this.socket) return;
    this.socket.onclose = this.socket.onmessage = null;
    this.socket.close();
    this.player.clear();
  }

  stop() {
    this.stopped = true;
    this.hangUp();
    this.socket = null;
    clearTimeout(this.redraw);
    this.tabs.close();
    this.stream?.getTracks().forEach((track) => track.stop());
    for (const context of [this.input, this.player.context]) context?.close().catch(() => {});
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const bar = parentElement.querySelector(".call");
  bar.call ??= new Call(bar);
  bar.call.update(data, setTriggerValue);
  return () => bar.call.stop();
}
