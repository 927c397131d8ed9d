// The pruning test (Darwiche, §4.5), and an open path where it finds the sets connected.

/** For each node, the second items of the pairs that start with it. */
function grouped(pairs) {
  const groups = new Map();
  for (const [node, item] of pairs) {
    if (!groups.has(node)) groups.set(node, []);
    groups.get(node).push(item);
  }
  return (node) => groups.get(node) ?? [];
}

/** These nodes, and all that the links, each [from, to], lead to from them. */
function reachable(nodes, links) {
  const next = grouped(links);
  const reached = new Set(nodes);
  for (const node of reached) for (const other of next(node)) reached.add(other);
  return reached;
}

function withAncestors(nodes, edges) {
  return reachable(nodes, edges.map(({ tail, head }) => [head, tail]));
}

/**
 * Delete leaves outside X, Y and Z until none is left, then cut the edges that leave Z. X and Y
 * are separated if nothing then connects them. With no arrows, every edge at Z leaves it.
 */
function pruningTest({ nodes, edges, directed }, x, y, z) {
  const left = directed ? withAncestors([...x, ...y, ...z], edges) : new Set(nodes.keys());
  const remaining = edges.filter(({ head }) => left.has(head));
  const leavesZ = ({ tail, head }) => z.has(tail) || (!directed && z.has(head));
  const kept = remaining.filter((edge) => !leavesZ(edge));
  const connected = reachable(x, kept.flatMap(({ tail, head }) => [[tail, head], [head, tail]]));
  const separated = ![...y].some((node) => connected.has(node));
  const opensCollider = directed ? withAncestors(z, edges) : left;
  return {
    separated,
    deleted: new Set([...nodes.keys()].filter((node) => !left.has(node))),
    cut: new Set(remaining.filter(leavesZ)),
    path: separated ? [] : openPath(kept, x, y, opensCollider),
  };
}

/**
 * A shortest open path, as steps that each have a `node` and, after the first, the `edge` to it.
 * Pruning has closed the chains and forks, but leaves in a closed collider that lies above X or Y.
 */
function openPath(kept, x, y, opensCollider) {
  const edgesAt = grouped(kept.flatMap((edge) => [[edge.tail, edge], [edge.head, edge]]));
  const steps = [...x].map((node) => ({ node }));
  const seen = new Set();
  for (const step of steps) {
    if (y.has(step.node)) return stepsUpTo(step);
    for (const edge of edgesAt(step.node)) {
      const collides = step.edge?.head === step.node && edge.head === step.node;
      const node = edge.head === step.node ? edge.tail : edge.head;
      const arrival = `${node} ${edge.head === node ? "from above" : "from below"}`;
      if (seen.has(arrival) || (collides && !opensCollider.has(step.node))) continue;
      seen.add(arrival);
      steps.push({ node, edge, before: step });
    }
  }
  throw new Error("the pruning test and the valves disagree");
}

function stepsUpTo(step) {
  return step ? [...stepsUpTo(step.before), step] : [];
}

/** The inner nodes of a path, each with the kind of its valve. */
function valvesOf(path) {
  return path.slice(1, -1).map(({ node, edge }, index) => {
    const arrowsIn = [edge, path[index + 2].edge].filter(({ head }) => head === node).length;
    return [node, ["fork", "chain", "collider"][arrowsIn]];
  });
}
