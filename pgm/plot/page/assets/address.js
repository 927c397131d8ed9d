// The reader's choices in the address: #mode=observe&given.smoke=yes&do.lung=no&x=tub
// They go by name, so that a link outlives changes to the model.

const ROLES = ["x", "y", "z"];

function modesOf({ tree, directed }) {
  if (!tree) return ["separation"];
  return directed ? ["observe", "intervene", "separation"] : ["observe", "separation"];
}

function addressOf({ nodes }, { mode, observed, forced, roles }) {
  const entries = (prefix, states) =>
    [...states].map(([node, state]) => [prefix + nodes[node].name, nodes[node].states[state]]);
  return `#${new URLSearchParams([
    ["mode", mode],
    ...entries("given.", observed),
    ...entries("do.", forced),
    ...[...roles].map(([node, role]) => [role, nodes[node].name]),
  ])}`;
}

/** The choices in an address. Entries that mean nothing for this network are listed as `ignored`. */
function choicesIn(address, network) {
  const modes = modesOf(network);
  const numbers = new Map(network.nodes.map(({ name }, node) => [name, node]));
  const choices = {
    mode: modes[0],
    observed: new Map(address ? [] : network.given),
    forced: new Map(),
    roles: new Map(),
    inspected: null,
    ignored: [],
  };
  for (const [key, value] of new URLSearchParams(address.slice(1))) {
    const [, kind, name] = key.match(/^(given|do)\.(.*)$/s) ?? [];
    const node = numbers.get(name);
    const state = network.nodes[node]?.states.indexOf(value) ?? -1;
    const isFinding = state >= 0 && !choices.observed.has(node) && !choices.forced.has(node);
    if (key === "mode" && modes.includes(value)) choices.mode = value;
    else if (ROLES.includes(key) && numbers.has(value)) choices.roles.set(numbers.get(value), key);
    else if (isFinding && kind === "given") choices.observed.set(node, state);
    else if (isFinding && modes.includes("intervene")) choices.forced.set(node, state);
    else choices.ignored.push(`${key}=${value}`);
  }
  return choices;
}
