// The reader's choices, the actions that change them, and redrawing after each.

const network = JSON.parse(byId("network").textContent);
const tree = network.tree && new JunctionTree(network.tree);
const priors = tree && answer(network, tree, new Map(), new Map()).marginals;
let choices = choicesIn(location.hash, network);

/** Choosing what is already chosen takes it back. */
function toggle(chosen, node, value) {
  if (chosen.get(node) === value) chosen.delete(node);
  else chosen.set(node, value);
}

const action = (change) => (...values) => {
  change(...values);
  choices.ignored = [];
  redraw();
  if (!inNotebook) history.replaceState(null, "", addressOf(network, choices));
};

const actions = {
  setState: action((node, state) => {
    const { mode, observed, forced } = choices;
    (mode === "intervene" ? observed : forced).delete(node);
    toggle(mode === "intervene" ? forced : observed, node, state);
  }),
  retract: action((node) => choices.observed.delete(node) || choices.forced.delete(node)),
  setRole: action((node, role) => {
    choices.mode = "separation";
    toggle(choices.roles, node, role);
  }),
  setMode: action((mode) => {
    if (modesOf(network).includes(mode)) choices.mode = mode;
  }),
  clear: action(() => {
    const { mode, roles, observed, forced } = choices;
    for (const chosen of mode === "separation" ? [roles] : [observed, forced]) chosen.clear();
  }),
  inspect: action((node) => (choices.inspected = node)),
};

function redraw() {
  document.body.dataset.mode = choices.mode;
  for (const button of byId("modes").children) {
    button.ariaPressed = button.dataset.mode === choices.mode;
  }
  const [summary, details] = choices.mode === "separation" ? redrawSeparation() : redrawPosteriors();
  showInspected(cards, lines, choices.inspected);
  byId("summary").replaceChildren(...ignoredNotice(choices), ...summary);
  byId("details").replaceChildren(...details);
}

function redrawPosteriors() {
  const found = answer(network, tree, choices.observed, choices.forced);
  showPosteriors(cards, lines, choices, found.marginals, priors);
  return [
    evidenceSection(network, choices, found, actions),
    nodeSection(network, choices, found.marginals, priors),
  ];
}

function redrawSeparation() {
  const members = (role) => [...choices.roles.keys()].filter((n) => choices.roles.get(n) === role);
  const [x, y, z] = ROLES.map((role) => new Set(members(role)));
  const test = x.size && y.size ? pruningTest(network, x, y, z) : null;
  showSeparation(network, cards, lines, choices.roles, test);
  return [separationSection(network, { x, y, z }, test, actions), []];
}

const cards = makeCards(network, actions);
const lines = makeLines(network);
const viewport = new Viewport(byId("stage"), byId("world"), network.size);
connectToolbar(network, viewport, actions);
connectSearch(network, cards, viewport, actions);
connectKeyboard(network, cards, viewport, actions);
addEventListener("hashchange", () => {
  choices = choicesIn(location.hash, network);
  redraw();
});
redraw();
