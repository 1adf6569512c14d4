// A page that holds its own fights. Any element with `data-fight` plays one.
import { Viewer } from "view/viewer.js";

const fights = JSON.parse(document.getElementById("fights").textContent);
const viewer = new Viewer(document.querySelector(".viewer"));
/** @type {NodeListOf<HTMLElement>} */
const cards = document.querySelectorAll("[data-fight]");

function show(index) {
  viewer.load(fights[index]);
  for (const card of cards) card.ariaPressed = String(Number(card.dataset.fight) === index);
}

for (const card of cards)
  card.onclick = () => {
    show(Number(card.dataset.fight));
    viewer.box.scrollIntoView({ block: "nearest" });
    viewer.box.focus({ preventScroll: true });
  };
show(fights.length - 1);
