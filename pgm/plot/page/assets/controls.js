// The toolbar, the search box and the keyboard.

const ZOOM_STEP = 1.3;
const PAN_STEP = 80;
const ARROWS = new Map([
  ["ArrowLeft", [-1, 0]],
  ["ArrowRight", [1, 0]],
  ["ArrowUp", [0, -1]],
  ["ArrowDown", [0, 1]],
]);

function connectToolbar(network, viewport, actions) {
  document.title = byId("title").textContent = network.title;
  for (const button of byId("modes").children) {
    button.hidden = !modesOf(network).includes(button.dataset.mode);
    button.onclick = () => actions.setMode(button.dataset.mode);
  }
  if (!network.directed) byId("modes").lastElementChild.textContent = "Separation";
  byId("zoom-in").onclick = () => viewport.zoom(ZOOM_STEP);
  byId("zoom-out").onclick = () => viewport.zoom(1 / ZOOM_STEP);
  byId("zoom-fit").onclick = () => viewport.fit();
  byId("full-screen").hidden = !inNotebook || !document.fullscreenEnabled;
  byId("full-screen").onclick = () =>
    document.fullscreenElement
      ? document.exitFullscreen()
      : document.documentElement.requestFullscreen();
}

/** Typing shows the best match. Enter steps through the matches, and Tab enters the one shown. */
function connectSearch({ nodes }, cards, viewport, actions) {
  const search = byId("search");
  let matches = [];
  let current = 0;
  const show = () => {
    const count = matches.length ? `${current + 1} of ${matches.length}` : "none";
    byId("found").value = search.value.trim() ? count : "";
    cards.forEach(({ element }, node) => element.classList.toggle("match", matches.includes(node)));
    if (!matches.length) return;
    const { heading, element } = cards[matches[current]];
    actions.inspect(matches[current]);
    setTabStop(heading);
    viewport.reveal(element);
  };
  search.oninput = () => {
    const sought = search.value.trim().toLowerCase();
    const texts = (node) => [nodes[node].name, nodes[node].label].map((text) => text.toLowerCase());
    matches = [...nodes.keys()]
      .filter((node) => sought && texts(node).some((text) => text.includes(sought)))
      .sort((a, b) => texts(b).includes(sought) - texts(a).includes(sought));
    current = 0;
    show();
  };
  search.onkeydown = ({ key }) => {
    if (key !== "Enter" || !matches.length) return;
    current = (current + 1) % matches.length;
    show();
  };
}

/** The whole network is one stop for Tab, and the arrows move inside it. */
function setTabStop(button) {
  for (const other of byId("world").querySelectorAll('[tabindex="0"]')) other.tabIndex = -1;
  button.tabIndex = 0;
}

function connectKeyboard({ nodes }, cards, viewport, actions) {
  const middle = (node) => nodes[node].box[1] + nodes[node].box[3] / 2;
  const readingOrder = [...nodes.keys()].sort(
    (a, b) => Math.round(middle(a) - middle(b)) || nodes[a].box[0] - nodes[b].box[0],
  );
  const focusedNode = () => Number(document.activeElement.closest(".card")?.dataset.node ?? -1);
  const after = (items, item, step) => items.at((items.indexOf(item) + step) % items.length);

  function moveFocus(across, down) {
    const node = focusedNode();
    let target = byId("world").querySelector('[tabindex="0"]');
    if (node >= 0 && across) target = cards[after(readingOrder, node, across)].heading;
    if (node >= 0 && down) {
      const buttons = [...cards[node].element.querySelectorAll("button")];
      target = after(buttons.filter((button) => button.offsetParent), document.activeElement, down);
    }
    target.focus({ preventScroll: true });
  }

  const setRole = (role) => () => focusedNode() >= 0 && actions.setRole(focusedNode(), role);
  const shortcuts = new Map([
    ["/", () => byId("search").select()],
    ["+", () => viewport.zoom(ZOOM_STEP)],
    ["=", () => viewport.zoom(ZOOM_STEP)],
    ["-", () => viewport.zoom(1 / ZOOM_STEP)],
    ["0", () => viewport.fit()],
    ["o", () => actions.setMode("observe")],
    ["i", () => actions.setMode("intervene")],
    ["s", () => actions.setMode("separation")],
    ["c", actions.clear],
    ["Escape", () => actions.inspect(null)],
    ...ROLES.map((role) => [role, setRole(role)]),
  ]);

  addEventListener("keydown", (event) => {
    if (event.target === byId("search") || event.ctrlKey || event.metaKey || event.altKey) return;
    const arrow = event.target.closest("aside") ? null : ARROWS.get(event.key);
    const card = cards[focusedNode()];
    if (arrow && event.shiftKey) viewport.pan(-PAN_STEP * arrow[0], -PAN_STEP * arrow[1]);
    else if (arrow) moveFocus(...arrow);
    else if (shortcuts.has(event.key)) shortcuts.get(event.key)();
    else return;
    event.preventDefault();
    // A change of mode may have hidden the button that had the focus.
    if (card && !document.activeElement.offsetParent) card.heading.focus();
  });
  byId("world").addEventListener("focusin", ({ target }) => {
    setTabStop(cards[focusedNode()].heading);
    if (target.matches(":focus-visible")) viewport.reveal(target);
  });
  setTabStop(cards[readingOrder[0]].heading);
}
