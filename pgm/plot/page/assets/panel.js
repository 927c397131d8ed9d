// The panel beside the network. Each function gives the elements of one of its sections.

const MOST_LISTED = 12;

const heading = (text, ...rest) => make("h2", {}, make("span", {}, text), ...rest);
const hint = (text) => make("p.hint", {}, text);
const warning = (lead, text) => make("p.warning", {}, make("strong", {}, lead), ` ${text}`);
const clearButton = (actions) => make("button", { onclick: actions.clear }, "Clear all");

function listed(texts) {
  const rest = texts.length - MOST_LISTED;
  return texts.slice(0, MOST_LISTED).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

function ignoredNotice({ ignored }) {
  if (!ignored.length) return [];
  return [warning("Part of the address was ignored.", `This network has no ${listed(ignored)}.`)];
}

function evidenceSection(network, { mode, observed, forced }, { logEvidence, doubt }, actions) {
  const chips = (kind, states, worded) =>
    [...states].map(([node, state]) => {
      const text = worded(`${network.nodes[node].label} = ${network.nodes[node].states[state]}`);
      const properties = { onclick: () => actions.retract(node), title: `Remove ${text}` };
      return make(`button.chip.${kind}`, properties, text);
    });
  const findings = [
    ...chips("forced", forced, (text) => `do(${text})`),
    ...chips("observed", observed, (text) => text),
  ];
  const parts = [heading("Evidence", findings.length ? clearButton(actions) : ""), ...findings];
  if (logEvidence === -Infinity) {
    const text = "The model gives it probability zero, so nothing follows from it.";
    parts.push(warning("This evidence is impossible.", `${text} Remove a finding to go on.`));
  } else if (observed.size && logEvidence !== null) {
    const figure = make("strong", { id: "evidence" }, probabilityText(logEvidence));
    figure.dataset.log = logEvidence;
    const what = forced.size ? "evidence, after intervening" : "evidence";
    parts.push(make("p.total", {}, `Probability of the ${what} `, figure));
  }
  if (doubt) {
    const lead = "The cases that this network was learned from may not determine this effect:";
    parts.push(warning(lead, `${doubt}. In Python, net.do(…) tests each query exactly.`));
  }
  if (forced.size && network.trusted) parts.push(hint("The tables are taken as the truth."));
  if (mode === "intervene") {
    parts.push(hint("Click a state to force it. That cuts the arrows into its node."));
  } else {
    parts.push(hint("Click a state to observe it, and again to take that back."));
  }
  if (findings.length) parts.push(hint("On a bar that has moved, a tick marks the prior."));
  return parts;
}

function separationSection({ nodes, directed }, { x, y, z }, test, actions) {
  const names = (set) => listed([...set].map((node) => nodes[node].label));
  const word = directed ? "d-separated" : "separated";
  const parts = [heading(directed ? "d-separation" : "Separation", clearButton(actions))];
  if (!test) return [...parts, hint("Pick X and Y on the cards. Z is what is given, if anything.")];

  const given = z.size ? `given ${names(z)}` : "with nothing given";
  const verdict = make("strong", { id: "verdict" }, test.separated ? word : `not ${word}`);
  parts.push(make("p.total", {}, `{${names(x)}} and {${names(y)}} are `, verdict, ` ${given}.`));
  const sign = directed ? "→" : "—";
  const cut = [...test.cut].map(({ tail, head }) => `${names([tail])} ${sign} ${names([head])}`);
  const steps = [
    `Delete leaves outside X, Y and Z until none is left: ${names(test.deleted) || "none"}.`,
    `Cut the edges ${directed ? "that leave" : "at"} Z: ${listed(cut) || "none"}.`,
    test.separated ? "Nothing now connects X with Y." : "X and Y are still connected.",
  ].slice(directed ? 0 : 1);
  parts.push(make("ol", {}, ...steps.map((step) => make("li", {}, step))));
  if (test.separated) return parts;

  const link = ({ node, edge }) => (directed && edge.tail === node ? "←" : sign);
  const [first, ...rest] = test.path;
  const words = rest.flatMap((step) => [link(step), names([step.node])]);
  const path = [names([first.node]), ...words].join(" ");
  parts.push(heading("An open path"), make("p", { id: "path" }, path));
  for (const [node, kind] of directed ? valvesOf(test.path) : []) {
    let reason = "it is not given";
    if (kind === "collider") reason = z.has(node) ? "it is given" : "a descendant is given";
    parts.push(hint(`The ${kind} at ${names([node])} is open: ${reason}.`));
  }
  return parts;
}

function nodeSection(network, { inspected: node, forced }, marginals, priors) {
  if (node === null) return [hint("Click a node's name to see its table.")];
  const { name, label, states } = network.nodes[node];
  const [logs, prior] = [marginals[node], priors[node]];
  const changes = states.map((text, state) => [
    text,
    prior ? probabilityText(prior[state]) : "?",
    logs ? probabilityText(logs[state]) : "?",
    logs && prior ? ratioText(logs[state], prior[state]) : "?",
  ]);
  const factors = network.factors.filter(({ nodes }) => nodes.includes(node));
  return [
    heading(label === name ? name : `${label} (${name})`),
    makeTable([["state", "prior", "now", "change"], ...changes], 1),
    factors.length ? heading(network.directed ? `CPT of ${label}` : "Factors") : "",
    forced.has(node) ? hint("While the node is forced, this table is not used.") : "",
    ...factors.map(({ rows, labelColumns }) => makeTable(rows, labelColumns)),
  ];
}

function makeTable(rows, labelColumns) {
  const makeRow = (cells, row) => {
    const kind = (column) => (row ? "td" : "th") + (column < labelColumns ? "" : ".number");
    return make("tr", {}, ...cells.map((text, column) => make(kind(column), {}, text)));
  };
  return make("div.table", {}, make("table", {}, ...rows.map(makeRow)));
}
