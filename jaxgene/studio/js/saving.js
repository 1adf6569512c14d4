// The dialog that saves a draft as a creature file.
import { ask, outcome } from "studio/api.js";
import { button, field, problem, row } from "studio/parts.js";
import { h, render } from "studio/render.js";
import { html } from "view/dom.js";

/** @param {AbortSignal} signal closes it @param {(name: string) => void} saved */
export function saveDialog(draft, file, signal, saved) {
  const dialog = html("dialog", { onclose: () => dialog.remove(), "aria-label": "Save the creature" });
  let name = file || `${draft.name.replaceAll(/[^\p{L}\p{N}]+/gu, "-").slice(0, 60) || "creature"}.json`;
  /** The name that was last tried, and why it failed. */
  let tried = { name: "", refusal: undefined };

  async function attempt(replace) {
    const sent = name;
    const { answer, refusal } = await outcome(() => ask("save", { draft, name: sent, replace }));
    tried = { name: sent, refusal };
    if (refusal) return draw();
    saved(answer);
    dialog.close();
  }

  function draw() {
    const refusal = tried.name === name && tried.refusal;
    const oninput = ({ target }) => {
      name = target.value;
      draw();
    };
    const onsubmit = (event) => {
      event.preventDefault();
      attempt(false);
    };
    const buttons = row(
      h("button", { class: "primary", onclick: (event) => event.detail < 2 }, "Save the file"),
      refusal?.exists && button("Replace it", () => attempt(true)),
      button("Cancel", () => dialog.close()),
    );
    const entry = field("File name", h("input", { type: "text", value: name, required: true, oninput }));
    render(dialog, h("dialog", {}, h("form", { onsubmit }, entry, problem(refusal?.message), buttons)));
  }

  draw();
  signal.addEventListener("abort", () => dialog.close());
  document.body.appendChild(dialog).showModal();
}
