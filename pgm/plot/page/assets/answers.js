// From observed and forced states, each a Map from node to state, to what the page may show.

/**
 * `marginals` has the logs of each node's posterior, or null where there is none to show.
 * `logEvidence` is the log probability of what is observed, or null if that is withheld.
 * `doubt` says why a learned network's answers are withheld.
 */
function answer(network, tree, observed, forced) {
  const indicators = (states) => [...states].map(([node, state]) => tree.indicator(node, state));
  const model = [...tree.tables.filter(({ child }) => !forced.has(child)), ...indicators(forced)];
  const conditioned = [...model, ...indicators(observed)];
  const upward = tree.collect(conditioned);
  if (upward.logWeight === -Infinity) {
    return { marginals: network.nodes.map(() => null), logEvidence: -Infinity, doubt: null };
  }
  const logEvidence = observed.size ? upward.logWeight - tree.collect(model).logWeight : 0;
  const marginals = tree.distribute(upward);

  const affected = guardedNodes(network, forced);
  const products = [model, conditioned];
  const doubt = affected.size ? doubtAbout(network.guard, tree, affected, products) : null;
  if (!doubt) return { marginals, logEvidence, doubt };
  const spreads = [...observed.keys()].some((node) => affected.has(node));
  const isWithheld = (node) =>
    !observed.has(node) && !forced.has(node) && (spreads || affected.has(node));
  return {
    marginals: marginals.map((logs, node) => (isWithheld(node) ? null : logs)),
    logEvidence: spreads ? null : logEvidence,
    doubt,
  };
}

/** The nodes of a learned network that its interventions can change. */
function guardedNodes({ guard, edges }, forced) {
  if (!guard || (guard.trustsForced && !forced.size)) return new Set();
  const causes = [...forced.keys(), ...guard.forced];
  const uncut = edges.filter(({ head }) => !forced.has(head));
  const affected = reachable(causes, uncut.map(({ tail, head }) => [tail, head]));
  for (const cause of causes) affected.delete(cause);
  return affected;
}

/** Why the cases may not determine the effects, or null. See `guard_of` in Python. */
function doubtAbout(guard, tree, affected, products) {
  if (guard.obstacle) return guard.obstacle;
  const masks = guard.unsupportedRows
    .filter(([node]) => affected.has(node))
    .map(([node, rows]) => {
      const table = tree.tables.find(({ child }) => child === node);
      const logs = new Float64Array(table.logs.length);
      const width = tree.sizes[node];
      for (const row of rows) logs.fill(-Infinity, row * width, (row + 1) * width);
      return { ...table, logs };
    });
  if (!masks.length) return null;
  const unsupportedShare = (tables) =>
    -Math.expm1(tree.collect([...tables, ...masks]).logWeight - tree.collect(tables).logWeight);
  const share = Math.max(...products.map(unsupportedShare));
  if (share <= guard.samplingError) return null;
  return `up to ${Math.ceil(100 * share - 1e-9)}% of it rests on rows of CPTs that no case shows`;
}
