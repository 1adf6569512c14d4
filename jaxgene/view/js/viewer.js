// Plays fights in the markup of `viewer.html`.
import { Brain } from "view/brain.js";
import { Camera, orbit } from "view/camera.js";
import { html, sphereName } from "view/dom.js";
import { Fight, mix } from "view/fight.js";
import { GOLD, INK, Scene } from "view/scene.js";
import { clamp } from "view/vectors.js";

const WHOLE_RING = 4; // metres; in a larger one the creatures would be too small to see
const CLOSE_UP = 3.4; // metres from a winning touch

export class Viewer {
  camera = new Camera();
  time = 0;
  playing = false;
  stale = true;
  /** Milliseconds to wait between two pictures. */
  rest = 0;
  /** @type {Fight} */
  fight;
  /** @type {Brain} of the chosen sphere, if there is one */
  brain;

  /** @param {HTMLElement} box */
  constructor(box) {
    this.box = box;
    this.scene = new Scene(this.part(".scene"), this.camera);
    const redraw = () => {
      this.stale = true;
    };
    orbit(this.scene.canvas, this.camera, redraw, (x, y) => this.choose(this.scene.under(x, y)));
    new ResizeObserver(redraw).observe(this.scene.canvas);
    this.part(".follow").onchange = redraw;
    this.part(".play").onclick = () => this.press(" ");
    this.part(".in").onclick = () => this.press("+");
    this.part(".out").onclick = () => this.press("-");
    this.part(".next").onclick = () => this.press("n");
    this.part(".close").onclick = () => this.press("escape");
    this.part(".scrub").oninput = ({ target }) => this.pauseAt(Number(target.value) + 1e-6);
    this.part(".clock").onfocus = () => this.play(false);
    this.part(".clock").onchange = ({ target }) => this.pauseAt(target.value ? Number(target.value) : this.time);
    /** @type {GlobalEventHandlers} */
    const listener = box.classList.contains("whole") ? document : box;
    listener.onkeydown = (event) => {
      const typed = event.key === " " ? ".clock, select, button, summary" : ".clock, select";
      const native = /** @type {Element} */ (event.target).matches(typed);
      if (native || event.ctrlKey || event.metaKey || event.altKey) return;
      if (this.press(event.key.toLowerCase())) event.preventDefault();
    };
    let last = performance.now();
    const tick = (now) => {
      this.advance(clamp((now - last) / 1000, 0, 0.2));
      last = now;
      if (!box.isConnected) return;
      if (this.rest) setTimeout(requestAnimationFrame, this.rest, tick);
      else requestAnimationFrame(tick);
    };
    requestAnimationFrame(tick);
  }

  /** @returns {any} */
  part(selector) {
    return this.box.querySelector(selector);
  }

  load(packed) {
    this.fight = new Fight(packed);
    this.box.querySelectorAll(".name").forEach((label, side) => {
      label.textContent = packed.names[side] ?? "";
    });
    this.box.classList.toggle("solo", packed.names.length < 2);
    this.box.classList.toggle("flipped", Boolean(packed.flip));
    this.scene.flip = packed.flip;
    this.part(".wins").textContent = packed.rule;
    this.part(".where").textContent = packed.arena;
    this.box.classList.toggle("senseless", !packed.signals);
    this.part(".scrub").max = this.part(".clock").max = this.fight.duration;
    const subjects = [
      ["all", packed.names.length > 1 ? "both" : packed.labels[0]],
      ...(packed.names.length > 1 ? packed.labels.entries() : []),
      ...(packed.floor.ring ? [["ring", "the ring"]] : []),
      ["none", "nothing"],
    ];
    this.part(".follow").replaceChildren(...subjects.map(([value, text]) => html("option", { value }, text)));
    this.part(".follow").value = packed.floor.ring && packed.floor.ring <= WHOLE_RING ? "ring" : "all";
    this.camera.zoom = 1;
    this.choose(-1);
    this.seek(0);
    this.play(!matchMedia("(prefers-reduced-motion: reduce)").matches);
  }

  get ended() {
    return !this.fight || this.time >= this.fight.duration;
  }

  seek(to) {
    this.time = clamp(to, 0, this.fight.duration);
    this.part(".scrub").value = this.time;
    this.part(".clock").value = this.time.toFixed(2);
    const result = this.ended ? this.fight.packed.ending : "";
    if (this.part(".result").textContent !== result) this.part(".result").textContent = result;
    this.stale = true;
  }

  play(on) {
    if (on && this.ended) this.seek(0);
    this.playing = on;
    this.part(".play").textContent = on ? "Pause" : "Play";
  }

  pauseAt(time) {
    if (!this.fight) return;
    this.play(false);
    this.seek(time);
  }

  /** Show a sphere's brain, or with -1 none. */
  choose(sphere) {
    const shown = sphere >= 0 && sphere < this.fight.count && Boolean(this.fight.signals);
    if (!shown && this.part(".inspector").contains(document.activeElement)) this.box.focus();
    this.part(".inspector").hidden = !shown;
    this.part(".next").textContent = shown ? "Next sphere" : "Brain";
    this.brain = shown ? new Brain(this.part(".brain"), this.fight, sphere) : undefined;
    this.stale = true;
    if (!shown) return;
    const { names, side } = this.fight.packed;
    this.part(".inspector p").textContent = `${names[side[sphere]]}: ${sphereName(this.fight.number(sphere))}`;
  }

  /** Says whether the key is one of its own. */
  press(key) {
    const speed = this.part(".speed");
    const pace = (by) => {
      speed.selectedIndex = clamp(speed.selectedIndex + by, 0, speed.length - 1);
    };
    const follow = this.part(".follow");
    const action = {
      " ": () => this.play(!this.playing),
      arrowleft: () => this.pauseAt(this.time - 0.04),
      arrowright: () => this.pauseAt(this.time + 0.04),
      home: () => this.pauseAt(0),
      end: () => this.pauseAt(Infinity),
      ">": () => pace(1),
      "<": () => pace(-1),
      f: () => {
        follow.selectedIndex = (follow.selectedIndex + 1) % follow.length;
      },
      n: () => this.choose(((this.brain?.sphere ?? 0) + 1) % this.fight.count),
      escape: () => this.choose(-1),
    }[key];
    if (!this.fight) return false;
    action?.();
    this.stale = true;
    return Boolean(action) || this.camera.press(key);
  }

  advance(seconds) {
    if (this.playing) this.seek(this.time + seconds * Number(this.part(".speed").value));
    if (this.stale && this.fight) this.draw();
    this.stale = false;
    if (!this.playing || !this.ended) return;
    this.play(false);
  }

  draw() {
    const { scene, fight, time } = this;
    const { finish, floor, labels } = fight.packed;
    const { spheres, frame } = fight.at(time);
    // Before a winning touch the other spheres fade, and the camera closes in from the side.
    const close = fight.closeness(time);
    for (const [i, sphere] of spheres.entries()) sphere.faded = finish.marked.includes(i) ? 0 : close;
    const subject = this.part(".follow").value;
    if (subject !== "none") {
      const { target, spread } = fight.aim(subject, time);
      const [p, q] = finish.marked.map((i) => spheres[i].centre);
      Object.assign(this.camera, {
        target: close ? mix(target, mix(p, q, 0.5), close) : target,
        distance: (1 - close) * (fight.packed.patches.length ? 2.9 : 3.7) * Math.max(spread, 1) + close * CLOSE_UP,
        turn: close * finish.turn,
      });
    }
    scene.floor = { ring: Math.max(floor.ring - floor.shrink * time, 0), spot: floor.spot };
    scene.patches = fight.packed.patches;
    scene.draw(spheres);
    for (const { pair, age, damage } of fight.blows(time)) scene.spark(pair, age, `+${damage}`);
    this.part(".tally").textContent = fight.standing(frame);
    if (this.ended) {
      for (const sphere of finish.marked) scene.ring(sphere, GOLD);
      scene.spark(finish.marked);
    }
    if (this.brain) scene.ring(this.brain.sphere, INK, 5);
    scene.name(labels);
    this.brain?.show(frame, time);
  }
}
