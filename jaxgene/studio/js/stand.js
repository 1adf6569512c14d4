// The picture of the body that is being edited.
import { overlap, sharing } from "studio/body.js";
import { Camera, orbit, SLANT } from "view/camera.js";
import { html } from "view/dom.js";
import { ALARM, INK, Scene } from "view/scene.js";

const KIN = "#8a2be2"; // as in studio.css

export class Stand {
  /** @type {import("studio/body.js").Part[]} */
  body = [];
  /** @type {import("studio/body.js").Part} */
  part;

  /** @param {(sphere: number) => void} pick */
  constructor(pick) {
    const label = "The body. W, A, S and D turn it.";
    this.canvas = html("canvas", { class: "body", role: "img", tabindex: 0, "aria-label": label });
    this.scene = new Scene(this.canvas, new Camera(SLANT));
    const draw = () => this.draw();
    orbit(this.canvas, this.scene.camera, draw, (x, y) => this.scene.under(x, y) < 0 || pick(this.scene.under(x, y)));
    this.canvas.onkeydown = (event) => {
      if (!event.ctrlKey && !event.metaKey && this.scene.camera.press(event.key.toLowerCase())) draw();
    };
    new ResizeObserver(draw).observe(this.canvas);
  }

  show(body, part) {
    Object.assign(this, { body, part });
    this.draw();
    return this.canvas;
  }

  draw() {
    const { scene, body, part } = this;
    if (!this.canvas.clientWidth) return;
    // The arrow's tip is framed too, so that it is always in the picture.
    const ahead = Math.max(...body.map(({ centre, radius }) => centre[0] + radius));
    const length = 0.15 + 0.15 * ahead;
    scene.frame([...body, { ...part, centre: [ahead + length, 0, 0.05], radius: 0.05 }]);
    scene.draw(body);
    this.arrow(ahead, length);
    for (const other of body) if (body.some((each) => overlap(each, other))) scene.ring(other.number, ALARM, 0);
    for (const other of sharing(body, part, "node")) scene.ring(other.number, KIN, 4);
    scene.ring(part.number, INK, 5);
    for (const { i, x, y } of scene.discs) scene.write(i || "root", x, y);
  }

  /** On the floor, along the root's x axis. */
  arrow(from, length) {
    const { pen, camera } = this.scene;
    const lens = camera.lens(this.canvas.clientWidth, this.canvas.clientHeight);
    const at = (along, aside) => lens.screen(lens.local([from + length * along, length * aside, 0]));
    Object.assign(pen, { strokeStyle: INK, lineWidth: 2 });
    pen.beginPath();
    for (const start of [at(0, 0), at(0.65, 0.25), at(0.65, -0.25)]) {
      pen.moveTo(...start);
      pen.lineTo(...at(1, 0));
    }
    pen.stroke();
    const [x, y] = at(1, 0);
    this.scene.write("front", x, y + (y > at(0, 0)[1] ? 14 : -14));
  }
}
