// The dialog that saves a draft as a creature file.
import { ask, reporting } from "studio/api.js";
import { button, field, problemBox, row } from "studio/parts.js";
import { html } from "view/dom.js";

/** @param {(name: string) => void} saved */
export function saveDialog(draft, saved) {
  const problem = problemBox();
  const attempt = (replace) =>
    reporting(problem, async () => {
      try {
        saved(await ask("save", { draft, name: name.value, replace }));
        dialog.close();
      } catch (error) {
        replacing.hidden = !error.exists;
        throw Object.assign(error, { offline: false }); // the dialog covers the page's banner
      }
    });
  const replacing = button("Replace it", () => attempt(true), { hidden: true });
  const oninput = () => {
    replacing.hidden = true;
  };
  const value = `${draft.name.replaceAll(/[^\p{L}\p{N}]+/gu, "-").slice(0, 60) || "creature"}.json`;
  const name = html("input", { type: "text", value, required: true, oninput });
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(false);
  };
  const buttons = row(
    html("button", { class: "primary" }, "Save the file"),
    replacing,
    button("Cancel", () => dialog.close()),
  );
  const dialog = html(
    "dialog",
    { onclose: () => dialog.remove() },
    html("form", { onsubmit }, field("File name", name), problem, buttons),
  );
  document.body.appendChild(dialog).showModal();
}
