// Arithmetic on arrays of numbers.

/** @typedef {number[]} Vector */

export const TURN = 2 * Math.PI;
/** @type {(a: Vector, b: Vector) => number} */
export function dot(a, b) {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}
/** @type {(a: Vector, b: Vector, k?: number) => Vector} a + k b */
export const plus = (a, b, k = 1) => a.map((x, i) => x + k * b[i]);
/** @type {(a: Vector, b: Vector) => number} */
export function distance(a, b) {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += (a[i] - b[i]) ** 2;
  return Math.sqrt(sum);
}
/** @type {(x: number, low: number, high: number) => number} */
export const clamp = (x, low, high) => Math.min(Math.max(x, low), high);
/** @type {(values: Vector) => number} */
export const mean = (values) => values.reduce((a, b) => a + b) / values.length;

/** @type {(quaternion: Vector) => Vector[]} its frame's x, y and z axes */
export const axesOf = ([w, a, b, c]) => [
  [1 - 2 * (b * b + c * c), 2 * (a * b + w * c), 2 * (a * c - w * b)],
  [2 * (a * b - w * c), 1 - 2 * (a * a + c * c), 2 * (b * c + w * a)],
  [2 * (a * c + w * b), 2 * (b * c - w * a), 1 - 2 * (a * a + b * b)],
];

/** @type {(a: Vector, b: Vector) => Vector} the product of quaternions: the rotation by b, and then by a */
export const times = ([w, x, y, z], [s, t, u, v]) => [
  w * s - x * t - y * u - z * v,
  w * t + x * s + y * v - z * u,
  w * u - x * v + y * s + z * t,
  w * v + x * u - y * t + z * s,
];
/** @type {(quaternion: Vector, vector: Vector) => Vector} */
export const turned = (quaternion, vector) =>
  axesOf(quaternion).reduce((sum, axis, k) => plus(sum, axis, vector[k]), [0, 0, 0]);
