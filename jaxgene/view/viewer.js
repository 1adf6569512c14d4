// Plays the fights of `page.pack_fight` on a 2D canvas, which needs no graphics driver.
"use strict";
(() => {
  const fights = JSON.parse(document.getElementById("fights").textContent);
  const box = document.querySelector(".viewer");
  const part = (selector) => box.querySelector(selector);
  const canvas = part(".scene"), scrub = part(".scrub"), speed = part(".speed"), follow = part(".follow");
  const LIGHT = [-0.3, -0.35, 0.887], FOCAL = 2.2, NEAR = 0.1, TURN = 2 * Math.PI;
  const camera = { yaw: 1.35, pitch: 0.42, zoom: 1, target: [0, 0, 0], distance: 5 };
  let fight, time = 0, playing = true, chosen = -1, discs = [], stale = true;

  const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  const plus = (a, b, k = 1) => a.map((x, i) => x + k * b[i]);
  const clamp = (x, low, high) => Math.min(Math.max(x, low), high);
  const rgb = (colour, k = 1) => `rgb(${colour.map((x) => Math.round(x * k))})`;
  const duration = () => fight.time[fight.time.length - 1];

  // Data

  function unpack({ low, step, bytes, data }) {
    const raw = Uint8Array.from(atob(data), (c) => c.charCodeAt(0));
    const whole = bytes === 2 ? new Uint16Array(raw.buffer) : raw;
    return Float32Array.from(whole, (x, i) => low[i % low.length] + x * step[i % low.length]);
  }

  function load(index) {
    fight = { ...fights[index] };
    for (const key of ["target", "position", "orientation", "signals"]) fight[key] &&= unpack(fight[key]);
    const count = fight.radius.length, frames = fight.time.length;
    // How far the spheres spread about the target, widened over a second either way.
    const spread = fight.time.map((_, t) => Math.max(...fight.radius.map((radius, i) =>
      radius + Math.hypot(...plus(row("position", 3, t * count + i), row("target", 3, t), -1)))));
    const reach = Math.ceil(frames / Math.max(duration(), 1));
    const around = (values, t) => values.slice(Math.max(t - reach, 0), t + reach + 1);
    const widest = spread.map((_, t) => Math.max(...around(spread, t)));
    fight.spread = widest.map((_, t) => around(widest, t).reduce((a, b) => a + b) / around(widest, t).length);
    box.querySelectorAll(".name").forEach((label, side) => { label.textContent = fight.names[side]; });
    document.querySelectorAll("[data-fight]").forEach((card) =>
      card.setAttribute("aria-pressed", Number(card.dataset.fight) === index));
    box.querySelectorAll(".sensing").forEach((words) => { words.hidden = !fight.signals; });
    scrub.max = duration();
    follow.checked = true;
    choose(-1);
    seek(0);
    play(!matchMedia("(prefers-reduced-motion: reduce)").matches);
  }

  const row = (key, width, index) => Array.from(fight[key].subarray(index * width, (index + 1) * width));

  function instant() {
    const next = fight.time.findIndex((t) => t > time), last = fight.time.length - 1;
    const [a, b] = next < 0 ? [last, last] : [next - 1, next];
    const share = a === b ? 0 : (time - fight.time[a]) / (fight.time[b] - fight.time[a]);
    const mix = (p, q) => p.map((x, i) => x + share * (q[i] - x));
    const count = fight.radius.length;
    const spheres = fight.radius.map((radius, i) => {
      const [p, q] = [a, b].map((t) => row("orientation", 4, t * count + i));
      const sign = Math.sign(dot(p, q) + p[3] * q[3]) || 1;
      const turn = mix(p, q.map((x) => sign * x));
      const centre = mix(row("position", 3, a * count + i), row("position", 3, b * count + i));
      return { i, radius, centre, turn: turn.map((x) => x / Math.hypot(...turn)) };
    });
    const spread = mix([fight.spread[a]], [fight.spread[b]])[0];
    return { spheres, spread, frame: a, target: mix(row("target", 3, a), row("target", 3, b)) };
  }

  // Drawing

  function surface(element) {
    const width = element.clientWidth, height = element.clientHeight, pen = element.getContext("2d");
    element.width = width * devicePixelRatio;
    element.height = height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    return { pen, width, height };
  }

  function lens(width, height) {
    const { yaw, pitch } = camera, [c, s] = [Math.cos(yaw), Math.sin(yaw)];
    const forward = [c * Math.cos(pitch), s * Math.cos(pitch), -Math.sin(pitch)];
    const axes = [[s, -c, 0], [-c * Math.sin(pitch), -s * Math.sin(pitch), -Math.cos(pitch)], forward];
    const eye = plus(camera.target, forward, -camera.distance / camera.zoom);
    const focal = FOCAL * Math.min(height, width / 1.4);
    const turned = (vector) => axes.map((axis) => dot(axis, vector));
    const local = (point) => turned(plus(point, eye, -1));
    const screen = ([x, y, depth]) => [width / 2 + (focal * x) / depth, height / 2 + (focal * y) / depth];
    return { turned, local, screen, focal };
  }

  function drawFloor(pen, view, spheres) {
    const [x, y] = camera.target.map(Math.round), reach = Math.ceil(clamp(camera.distance / camera.zoom, 8, 24));
    pen.lineWidth = 1;
    for (let i = -reach; i <= reach; i++) for (let j = -reach; j <= reach; j++) {
      const fade = 1 - Math.hypot(x + i - camera.target[0], y + j - camera.target[1]) / reach;
      const corner = [[1, 0], [0, 0], [0, 1]].map(([a, b]) => view.local([x + i + a, y + j + b, 0]));
      if (fade <= 0 || corner.some((point) => point[2] < NEAR)) continue;
      pen.strokeStyle = `rgba(120,128,142,${0.6 * fade})`;
      pen.beginPath();
      corner.forEach((point) => pen.lineTo(...view.screen(point)));
      pen.stroke();
    }
    pen.beginPath();
    for (const { centre, radius } of spheres) {
      const foot = plus(centre, LIGHT, -centre[2] / LIGHT[2]);
      const rim = Array.from({ length: 24 }, (_, k) =>
        view.local(plus(foot, [Math.cos((k * TURN) / 24), Math.sin((k * TURN) / 24), 0], radius)));
      if (rim.some((point) => point[2] < NEAR)) continue;
      pen.moveTo(...view.screen(rim[0]));
      rim.forEach((point) => pen.lineTo(...view.screen(point)));
    }
    pen.fillStyle = "rgba(30,34,40,0.27)";
    pen.fill();
  }

  function circle(pen, x, y, radius, fill) {
    pen.beginPath();
    pen.arc(x, y, radius, 0, TURN);
    pen.fillStyle = fill;
    pen.fill();
  }

  function drawSphere(pen, view, { i, x, y, size, turn: [w, a, b, c] }) {
    const root = fight.parent[i] < 0, colour = fight.colours[fight.side[i]][Number(root)];
    if (time >= duration() && fight.touch.includes(i)) {
      const glow = pen.createRadialGradient(x, y, size, x, y, 1.6 * size);
      glow.addColorStop(0, "rgba(255,215,0,1)");
      glow.addColorStop(1, "rgba(255,215,0,0)");
      circle(pen, x, y, 1.6 * size, glow);
    }
    if (i === chosen) circle(pen, x, y, size + 3, "#1e2228");
    circle(pen, x, y, size, rgb(colour));
    pen.save();
    pen.clip();
    pen.fillStyle = root ? "#fff" : rgb(colour, 0.62);
    const axes = [
      [1 - 2 * (b * b + c * c), 2 * (a * b + w * c), 2 * (a * c - w * b)],
      [2 * (a * b - w * c), 1 - 2 * (a * a + c * c), 2 * (b * c + w * a)],
      [2 * (a * c + w * b), 2 * (b * c - w * a), 1 - 2 * (a * a + b * b)],
    ];
    for (const axis of axes) {  // of the two spots on each axis, one faces the camera
      const [u, v, depth] = view.turned(axis), out = depth < 0 ? 0.94 * size : -0.94 * size;
      pen.beginPath();
      pen.ellipse(x + out * u, y + out * v, 0.34 * size * Math.abs(depth), 0.34 * size, Math.atan2(v, u), 0, TURN);
      pen.fill();
    }
    pen.restore();
    const [u, v] = view.turned(LIGHT).map((k) => 0.55 * size * k);
    const light = pen.createRadialGradient(x + u, y + v, 0, x + u, y + v, 1.6 * size);
    [[0, "255,255,255,0.45"], [0.3, "255,255,255,0"], [0.35, "0,0,0,0"], [1, "0,0,0,0.5"]]
      .forEach(([at, shade]) => light.addColorStop(at, `rgba(${shade})`));
    circle(pen, x, y, size, light);
  }

  function drawSignals(frame) {
    const { pen, width, height } = surface(part(".inspector canvas"));
    const names = fight.signalNames, band = height / names.length, count = fight.radius.length;
    const across = (t) => (width * t) / (duration() || 1);
    pen.font = "11px system-ui, sans-serif";
    names.forEach((name, k) => {
      const values = fight.time.map((_, t) => fight.signals[(t * count + chosen) * names.length + k]);
      const low = Math.min(...values), range = Math.max(Math.max(...values) - low, 0.01);
      pen.fillStyle = "#1e2228";
      pen.textAlign = "left";
      pen.fillText(name.replaceAll("_", " "), 0, k * band + 11, width - 38);
      pen.textAlign = "right";
      pen.fillText(values[frame].toFixed(2), width, k * band + 11);
      pen.strokeStyle = rgb(fight.colours[fight.side[chosen]][1]);
      pen.beginPath();
      values.forEach((value, t) =>
        pen.lineTo(across(fight.time[t]), (k + 1) * band - 2 - ((value - low) / range) * (band - 17)));
      pen.stroke();
      pen.fillRect(across(time) - 0.5, k * band + 14, 1, band - 15);
    });
  }

  function draw() {
    const { pen, width, height } = surface(canvas), now = instant();
    if (follow.checked) Object.assign(camera, { target: now.target, distance: 3.7 * Math.max(now.spread, 1) });
    const view = lens(width, height);
    pen.fillStyle = "#e6e9ed";
    pen.fillRect(0, 0, width, height);
    drawFloor(pen, view, now.spheres);
    discs = now.spheres.flatMap((sphere) => {
      const point = view.local(sphere.centre), [x, y] = view.screen(point);
      const order = dot(point, point) - sphere.radius ** 2, size = (view.focal * sphere.radius) / point[2];
      return point[2] > sphere.radius ? [{ ...sphere, x, y, size, order }] : [];
    }).sort((a, b) => b.order - a.order);
    discs.forEach((disc) => drawSphere(pen, view, disc));
    if (chosen >= 0) drawSignals(now.frame);
  }

  // Controls

  function seek(to) {
    scrub.value = time = clamp(to, 0, duration());
    part(".clock").textContent = `${time.toFixed(2)} s`;
    part(".result").textContent = time >= duration() ? fight.summary : "";
    stale = true;
  }

  function play(on) {
    if (on && time >= duration()) seek(0);
    playing = on;
    part(".play").textContent = on ? "Pause" : "Play";
  }

  function choose(i) {
    chosen = i = fight.signals ? i : -1;
    part(".inspector").hidden = i < 0;
    const number = i - fight.side.indexOf(fight.side[i]);
    if (i >= 0) part(".inspector p").textContent = `${fight.names[fight.side[i]]}: ${number ? `sphere ${number}` : "root"}`;
    stale = true;
  }

  function move(yaw, pitch, zoom) {
    camera.yaw += yaw;
    camera.pitch = clamp(camera.pitch + pitch, 0.05, 1.55);
    camera.zoom = clamp(camera.zoom * zoom, 0.2, 8);
    stale = true;
  }

  const fingers = new Map();
  let dragged = 0;
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, [event.clientX, event.clientY]);
    dragged = fingers.size > 1 ? Infinity : 0;
  };
  canvas.onpointermove = (event) => {
    const before = fingers.get(event.pointerId), now = [event.clientX, event.clientY];
    if (!before) return;
    const other = [...fingers.values()].find((finger) => finger !== before), [dx, dy] = plus(now, before, -1);
    const span = (finger) => Math.hypot(...plus(finger, other, -1)) + 1;
    if (other) move(0, 0, span(now) / span(before));
    else move(-dx / 200, dy / 200, 1);
    dragged += Math.hypot(dx, dy);
    fingers.set(event.pointerId, now);
  };
  canvas.onpointercancel = (event) => fingers.delete(event.pointerId);
  canvas.onpointerup = (event) => {
    fingers.delete(event.pointerId);
    const under = (disc) => Math.hypot(disc.x - event.offsetX, disc.y - event.offsetY) < disc.size + 2;
    if (dragged < 6) choose(discs.findLast(under)?.i ?? -1);
  };
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    move(0, 0, Math.exp(-clamp(event.deltaY, -120, 120) / 600));
  }, { passive: false });
  part(".play").onclick = () => play(!playing);
  scrub.oninput = () => { play(false); seek(Number(scrub.value) > duration() - 1e-6 ? duration() : Number(scrub.value)); };
  follow.onchange = () => { stale = true; };
  new ResizeObserver(() => { stale = true; }).observe(canvas);

  const step = (seconds) => { play(false); seek(time + seconds); };
  const pace = (by) => { speed.selectedIndex = clamp(speed.selectedIndex + by, 0, speed.length - 1); };
  const keys = {
    " ": () => play(!playing), arrowleft: () => step(-0.04), arrowright: () => step(0.04),
    arrowup: () => pace(1), arrowdown: () => pace(-1), home: () => step(-Infinity), end: () => step(Infinity),
    a: () => move(0.1, 0, 1), d: () => move(-0.1, 0, 1), w: () => move(0, 0.1, 1), s: () => move(0, -0.1, 1),
    "+": () => move(0, 0, 1.2), "=": () => move(0, 0, 1.2), "-": () => move(0, 0, 1 / 1.2),
    f: () => follow.click(), n: () => choose((chosen + 1) % fight.radius.length), escape: () => choose(-1),
  };
  (box.classList.contains("whole") ? document : box).addEventListener("keydown", (event) => {
    const action = keys[event.key.toLowerCase()];
    const native = event.key === " " && event.target.matches("button, select, [type=checkbox]");
    if (!action || native || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
  document.querySelectorAll("[data-fight]").forEach((card) => {
    card.onclick = () => { load(Number(card.dataset.fight)); box.scrollIntoView({ block: "nearest" }); };
  });

  let last = performance.now();
  function tick(now) {
    if (playing) seek(time + clamp((now - last) / 1000, 0, 0.1) * Number(speed.value));
    if (playing && time >= duration()) play(false);
    if (stale) draw();
    stale = false;
    last = now;
    requestAnimationFrame(tick);
  }
  load(fights.length - 1);
  requestAnimationFrame(tick);
})();
