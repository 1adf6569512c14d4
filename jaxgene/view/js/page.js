// A page that holds its own fights. Any button with `data-fight` plays one, in a viewer that comes to it.
import { Viewer } from "view/viewer.js";

const fights = JSON.parse(document.getElementById("fights").textContent);
const viewer = new Viewer(document.querySelector(".viewer"));
/** @type {HTMLElement[]} */
const cards = Array.from(document.querySelectorAll("button[data-fight]"));
/** @type {HTMLElement} */
let picked;

function show(index) {
  viewer.load(fights[index]);
  for (const card of cards) card.ariaPressed = String(Number(card.dataset.fight) === index);
}

function goBack() {
  picked.focus({ preventScroll: true });
  picked.scrollIntoView({ block: "center", inline: "nearest" });
}

for (const card of cards)
  card.onclick = () => {
    picked = card;
    card.closest(".picker").after(viewer.box);
    viewer.part(".back").hidden = false;
    show(Number(card.dataset.fight));
    viewer.box.scrollIntoView({ block: viewer.box.offsetHeight > innerHeight ? "start" : "nearest" });
    viewer.box.focus({ preventScroll: true });
  };
viewer.part(".back").onclick = goBack;
viewer.box.addEventListener("keydown", (event) => {
  if (event.key !== "Tab" || !event.shiftKey || event.target !== viewer.box || !picked) return;
  event.preventDefault();
  goBack();
});

/** A table of hundreds is one stop for Tab, and the arrow keys move within it. @param {HTMLTableElement} table */
function steer(table) {
  const buttons = cards.filter((card) => table.contains(card));
  const stopAt = (chosen) => {
    for (const button of buttons) button.tabIndex = button === chosen ? 0 : -1;
  };
  stopAt(buttons[0]);
  for (const button of buttons) {
    const cell = /** @type {HTMLTableCellElement} */ (button.parentElement);
    const row = /** @type {HTMLTableRowElement} */ (cell.parentElement);
    button.onfocus = () => stopAt(button);
    button.onkeydown = (event) => {
      const along = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      const down = { ArrowUp: -1, ArrowDown: 1 }[event.key];
      if (!along && !down) return;
      event.preventDefault();
      if (along) return buttons[buttons.indexOf(button) + along]?.focus();
      for (let k = row.rowIndex + down; table.rows[k]; k += down) {
        const away = (other) => Math.abs(other.parentElement.cellIndex - cell.cellIndex);
        const [nearest] = Array.from(table.rows[k].querySelectorAll("button")).sort((a, b) => away(a) - away(b));
        if (nearest) return nearest.focus();
      }
    };
  }
}

document.querySelectorAll("table").forEach(steer);
show(fights.length - 1);
viewer.part(".follow").value = viewer.box.dataset.follow || viewer.part(".follow").value;
