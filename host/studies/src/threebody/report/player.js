// Animates the markup of player.rs. Time is counted in samples, and lengths are in units of L.
"use strict";

const film = JSON.parse(document.getElementById("film").textContent);
const player = document.getElementById("player");
const [button, slider, clock, against] = ["button", "input", ".clock", ".key select"].map(
  (selector) => player.querySelector(selector),
);
const panels = [...player.querySelectorAll(".panel")];

const BODIES = [0, 1, 2];
const LAST = film.tracks[0].length - 1;
const TOTAL_MASS = film.masses.reduce((a, b) => a + b);
// Samples in the time that momentum P takes to carry the mean mass over L.
const CROSSING = (film.length * TOTAL_MASS) / (3 * film.momentum * film.interval);
const SAMPLES_PER_SECOND = Math.min(Math.max(3 * CROSSING, LAST / 60), LAST / 4);
const TRAIL = Math.min(4 * CROSSING, 64);
const TRAIL_PIECES = 8;
// Half the height of a panel, in its own units, less a margin.
const ROOM = 150;

// Where a body is at any time: the cubic that has its position and velocity at both samples.
function position(track, body, time) {
  const sample = Math.min(Math.floor(time), LAST - 1);
  const [from, to, s] = [track[sample], track[sample + 1], time - sample];
  const pace = TOTAL_MASS / (3 * film.masses[body] * CROSSING);
  return [2 * body, 2 * body + 1].map((at) => {
    const chord = to[at] - from[at];
    const [leaving, arriving] = [pace * from[at + 6] - chord, pace * to[at + 6] - chord];
    return from[at] + s * chord + s * (1 - s) * ((1 - s) * leaving - s * arriving);
  });
}

// The centre of mass moves in a straight line, and the camera goes with it.
const [firstCentre, lastCentre] = [0, LAST].map((sample) => {
  const moment = (axis, body) => film.masses[body] * film.tracks[0][sample][2 * body + axis];
  return [0, 1].map((axis) => BODIES.reduce((sum, body) => sum + moment(axis, body), 0) / TOTAL_MASS);
});

function place(track, body, time) {
  const centre = (axis) => firstCentre[axis] + ((lastCentre[axis] - firstCentre[axis]) * time) / LAST;
  return position(track, body, time).map((coordinate, axis) => coordinate - centre(axis));
}

function shown(panel) {
  const variant = film.variants[panel.querySelector("select").selectedIndex];
  const { track, ...figures } = variant[against.value];
  return { run: film.tracks[variant.track], reference: film.tracks[track], ...figures };
}

// The radius in view at each sample, for both panels. It opens ahead of a body that leaves, but
// does not chase a run that has broken down.
function framing() {
  const reach = (track, sample) =>
    Math.max(...BODIES.map((body) => Math.hypot(...place(track, body, sample)) || 0));
  const needed = film.tracks[0].map((_, sample) => {
    const radii = panels.map(shown).map(({ run, reference }) => {
      const least = Math.max(reach(reference, sample), 1);
      return Math.max(least, Math.min(reach(run, sample), 2 * least));
    });
    return Math.max(...radii);
  });
  const span = Math.ceil(2 * TRAIL);
  const around = (values, at) => values.slice(Math.max(at - span, 0), at + span + 1);
  const widest = needed.map((_, sample) => Math.max(...around(needed, sample)));
  const mean = (values) => values.reduce((a, b) => a + b) / values.length;
  return widest.map((_, sample) => mean(around(widest, sample)));
}

// A path through a stretch of time. It ends where a run breaks down.
function path(track, body, from, to, zoom) {
  const count = Math.ceil(6 * (to - from)) + 1;
  const points = [];
  for (let index = 0; index <= count; index++) {
    const [x, y] = place(track, body, from + ((to - from) * index) / count);
    if (!(Math.hypot(x, y) < 1e4)) break;
    points.push(`${(zoom * x).toFixed(2)} ${(-zoom * y).toFixed(2)}`);
  }
  return points.length ? `M${points.join("L")}` : "";
}

function drawBodies(layer, track, time, zoom, margin) {
  layer.querySelectorAll(".body").forEach((group, body) => {
    const ago = (pieces) => Math.max(time - (TRAIL * pieces) / TRAIL_PIECES, 0);
    group.querySelectorAll("path").forEach((piece, age) => {
      piece.setAttribute("d", path(track, body, ago(age + 1), ago(age), zoom));
    });
    const [x, y] = place(track, body, time);
    const visible = Math.hypot(x, y) < 1e4;
    const size = Math.max(9 * Math.cbrt(film.masses[body] / TOTAL_MASS), 2.5);
    const circle = group.querySelector("circle");
    circle.setAttribute("r", visible ? size + margin : 0);
    circle.setAttribute("cx", visible ? zoom * x : 0);
    circle.setAttribute("cy", visible ? -zoom * y : 0);
  });
}

// Ties go to even, as they do in the tables.
const FIVE_DIGITS = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 5,
  roundingMode: "halfEven",
  useGrouping: false,
});

function short(number) {
  const rounded = Number(FIVE_DIGITS.format(number));
  const plain = rounded === 0 || (rounded >= 1e-3 && rounded < 1e6);
  return plain ? String(rounded) : rounded.toExponential().replace("+", "").replace("-", "−");
}

function drawScale(scale, zoom) {
  const most = (90 * film.length) / zoom;
  const unit = 10 ** Math.floor(Math.log10(most));
  const length = unit * ([5, 2].find((factor) => factor * unit <= most) ?? 1);
  scale.querySelector("path").setAttribute("d", `M0 -3V0H${(zoom * length) / film.length}V-3`);
  scale.querySelector("text").textContent = short(length);
}

let radii;
let time = 0;
// The request for the next frame, while the film plays.
let request = null;

function draw() {
  const sample = Math.floor(time);
  const next = Math.min(sample + 1, LAST);
  const zoom = ROOM / (radii[sample] + (time - sample) * (radii[next] - radii[sample]));
  slider.value = time;
  clock.textContent = `t = ${short(sample * film.interval)}`;
  slider.setAttribute("aria-valuetext", clock.textContent);
  for (const panel of panels) {
    const { run, reference, errors, horizon } = shown(panel);
    const part = (selector) => panel.querySelector(selector);
    part(".whole").setAttribute("transform", `scale(${zoom / ROOM})`);
    drawBodies(part(".reference"), reference, time, zoom, 3);
    drawBodies(part(".run"), run, time, zoom, 0);
    drawScale(part(".scale"), zoom);
    const lost = !horizon.lower_bound && sample >= Math.round(horizon.time / film.interval);
    panel.classList.toggle("lost", lost);
    const error = errors[sample].replace(/e0$/, "").replace("-", "−");
    part(".error").textContent = `E = ${error}`;
    part(".verdict").textContent = horizon.lower_bound
      ? "Within the tolerance to the end"
      : `${lost ? "Left" : "Leaves"} the tolerance at t\u00a0=\u00a0${short(horizon.time)}`;
  }
}

function choose() {
  radii = framing();
  for (const panel of panels) {
    const paths = BODIES.map((body) => path(shown(panel).reference, body, 0, LAST, ROOM));
    panel.querySelector(".whole").setAttribute("d", paths.join(""));
    panel.querySelector(".median span").textContent = shown(panel).median;
  }
  draw();
}

function pause() {
  cancelAnimationFrame(request);
  request = null;
  button.textContent = "Play";
}

function play() {
  if (time === LAST) time = 0;
  button.textContent = "Pause";
  let before;
  const frame = (now) => {
    // A tab that was hidden takes up where it was.
    const seconds = Math.min((now - (before ?? now)) / 1000, 0.1);
    time = Math.min(time + seconds * SAMPLES_PER_SECOND, LAST);
    before = now;
    draw();
    if (time === LAST) pause();
    else request = requestAnimationFrame(frame);
  };
  request = requestAnimationFrame(frame);
}

for (const trail of player.querySelectorAll(".trail")) {
  const piece = (_, age) => `<path opacity="${1 - age / TRAIL_PIECES}"/>`;
  trail.innerHTML = Array.from({ length: TRAIL_PIECES }, piece).join("");
}
button.addEventListener("click", () => (request === null ? play() : pause()));
slider.addEventListener("input", () => {
  pause();
  time = slider.valueAsNumber;
  draw();
});
player.addEventListener("change", ({ target }) => target !== slider && choose());
choose();
