// The network on the stage: a card for each node and a line for each edge, made once and restyled.

const LEAST_CHANGE_MARKED = 0.001;

function makeCards({ nodes }, actions) {
  return nodes.map(({ name, label, states, marks, box, headingLines, headingHeight }, node) => {
    const button = (kind, title, onclick, ...children) =>
      make(`button.${kind}`, { title, onclick, tabIndex: -1 }, ...children);
    const fullName = label === name ? name : `${label} (${name})`;
    const words = make("span", {}, label);
    words.style.webkitLineClamp = headingLines;
    const heading = button("heading", fullName, () => actions.inspect(node), words);
    heading.style.height = `${headingHeight}px`;
    const rows = states.map((text, state) => {
      const [bar, tick, figure] = ["bar", "tick", "figure"].map((kind) => make(`span.${kind}`));
      const parts = [make("span.label", {}, text), make("span.track", {}, bar, tick), figure];
      const row = button("state", text, () => actions.setState(node, state), ...parts);
      return { row, bar, tick, figure };
    });
    const roles = ROLES.map((role) => {
      const letter = role.toUpperCase();
      return button(role, `Put ${label} in ${letter}`, () => actions.setRole(node, role), letter);
    });
    const badge = make("span.badge");
    const element = make(
      "div.card",
      { role: "group", ariaLabel: fullName },
      heading,
      make("div.states", {}, ...rows.map(({ row }) => row)),
      make("div.roles", {}, ...roles),
      badge,
    );
    element.dataset.node = node;
    element.classList.toggle("unobserved", marks.includes("unobserved"));
    const [left, top, width, height] = box.map((length) => `${length}px`);
    Object.assign(element.style, { left, top, width, height });
    byId("world").append(element);
    return { element, heading, rows, roles, badge, marks };
  });
}

function makeLines({ edges }) {
  return edges.map((edge) => {
    const element = makeShape("g");
    element.append(makeShape("path", { d: edge.curve }));
    element.append(makeShape("path", { d: edge.arrow, class: "arrow" }));
    byId("edges").append(element);
    return { edge, element };
  });
}

function showPosteriors(cards, lines, { observed, forced }, marginals, priors) {
  const asLength = (log) => `${100 * Math.exp(log)}%`;
  cards.forEach(({ element, rows, badge, marks }, node) => {
    const [logs, prior] = [marginals[node], priors[node]];
    const look = observed.has(node) ? "observed" : forced.has(node) ? "forced" : "";
    element.dataset.look = look;
    badge.textContent = look || marks.join(", ");
    rows.forEach(({ row, bar, tick, figure }, state) => {
      row.ariaPressed = state === (observed.get(node) ?? forced.get(node));
      row.dataset.probability = logs ? Math.exp(logs[state]) : "";
      figure.textContent = logs ? percentage(logs, state) : "?";
      bar.style.width = logs ? asLength(logs[state]) : 0;
      const change = logs && prior ? Math.exp(logs[state]) - Math.exp(prior[state]) : 0;
      tick.hidden = Math.abs(change) < LEAST_CHANGE_MARKED;
      if (prior) tick.style.left = asLength(prior[state]);
    });
  });
  for (const { edge, element } of lines) element.dataset.look = forced.has(edge.head) ? "cut" : "";
}

/** `test` is the result of the pruning test, or null until there is an X and a Y. */
function showSeparation({ directed }, cards, lines, roles, test) {
  const valves = new Map(test ? valvesOf(test.path) : []);
  const open = new Set(test?.path.map(({ edge }) => edge));
  cards.forEach(({ element, roles: buttons, badge, marks }, node) => {
    const [onPath, deleted] = [valves.has(node), test?.deleted.has(node)];
    element.dataset.look = roles.get(node) ?? (onPath ? "open" : deleted ? "deleted" : "");
    if (onPath && directed) badge.textContent = `open ${valves.get(node)}`;
    else badge.textContent = deleted ? "deleted" : marks.join(", ");
    buttons.forEach((button, index) => (button.ariaPressed = roles.get(node) === ROLES[index]));
  });
  for (const { edge, element } of lines) {
    if (open.has(edge)) element.dataset.look = "open";
    else if (test?.cut.has(edge)) element.dataset.look = "cut";
    else element.dataset.look = test?.deleted.has(edge.head) ? "deleted" : "";
  }
}

function showInspected(cards, lines, inspected) {
  cards.forEach(({ element }, node) => element.classList.toggle("inspected", node === inspected));
  for (const { edge, element } of lines) {
    element.classList.toggle("inspected", edge.tail === inspected || edge.head === inspected);
  }
}
