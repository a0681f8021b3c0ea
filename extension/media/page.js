"use strict";

// Shows what the extension posts, and reports clicks. It runs inside a page's tab or view.

const editor = acquireVsCodeApi();
const main = document.querySelector("main");
const controls = (command) => [...main.querySelectorAll("[data-do]")].filter((each) => each.dataset.do === command);
const subject = () => main.querySelector("h1, .place")?.textContent;
let shown;

window.addEventListener("message", ({ data: { html, problem, state } }) => {
  if (state) editor.setState(state);
  if (problem !== undefined) {
    main.replaceChildren(Object.assign(document.createElement("p"), { className: "quiet", textContent: problem }));
  } else if (html !== shown) {
    // The keyboard stays where it was, so that a list can be worked through with Enter alone.
    const command = document.activeElement.dataset.do;
    const place = controls(command).indexOf(document.activeElement);
    const before = subject();
    main.innerHTML = html;
    if (before && subject() !== before) window.scrollTo(0, 0);
    if (document.hasFocus()) controls(command)[place]?.focus();
  }
  shown = html;
});

main.addEventListener("click", (event) => {
  const control = event.target.closest("[data-do]");
  if (!control) return;
  event.preventDefault();
  event.stopPropagation();
  editor.postMessage({ command: control.dataset.do, target: JSON.parse(control.dataset.with) });
});

editor.postMessage({ command: "ready" });
