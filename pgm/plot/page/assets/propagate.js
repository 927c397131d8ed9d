// Sum-product on the junction tree that Python planned (Koller and Friedman, §10.3).
// Every weight is a log, so nothing underflows. A table's last variable runs fastest.

/** For each cell of a clique, the cell that it falls in of a table over part of its scope. */
function projection(sizes, cliqueScope, part) {
  const strides = new Map();
  let partCells = 1;
  for (const variable of [...part].reverse()) {
    strides.set(variable, partCells);
    partCells *= sizes[variable];
  }
  let cells = Int32Array.of(0);
  for (const variable of cliqueScope) {
    const size = sizes[variable];
    const stride = strides.get(variable) ?? 0;
    const longer = new Int32Array(cells.length * size);
    for (let cell = 0; cell < longer.length; cell++) {
      longer[cell] = cells[Math.floor(cell / size)] + (cell % size) * stride;
    }
    cells = longer;
  }
  return { cells, partCells };
}

function multiplyInto(belief, logs, { cells }) {
  for (let cell = 0; cell < belief.length; cell++) belief[cell] += logs[cells[cell]];
}

/** Each sum is taken relative to its own largest term. */
function sumOnto(belief, { cells, partCells }) {
  const largest = new Float64Array(partCells).fill(-Infinity);
  const sums = new Float64Array(partCells);
  for (let cell = 0; cell < belief.length; cell++) {
    if (belief[cell] > largest[cells[cell]]) largest[cells[cell]] = belief[cell];
  }
  for (let cell = 0; cell < belief.length; cell++) {
    if (belief[cell] === -Infinity) continue;
    sums[cells[cell]] += Math.exp(belief[cell] - largest[cells[cell]]);
  }
  return sums.map((sum, cell) => largest[cell] + Math.log(sum));
}

function normalised(logs) {
  const [total] = sumOnto(logs, { cells: new Int32Array(logs.length), partCells: 1 });
  return logs.map((log) => log - total);
}

/** Cliques come children first. The last is a root with no variables, which joins all parts. */
class JunctionTree {
  constructor({ sizes, cliques, tables, homes }) {
    const onto = (clique, part) => projection(sizes, cliques[clique].scope, part);
    this.sizes = sizes;
    this.cliques = cliques.map(({ separator, parent }, clique) => ({
      parent,
      fromChild: onto(clique, separator),
      fromParent: parent < 0 ? null : onto(parent, separator),
    }));
    this.tables = tables.map(({ scope, clique, child, logs }) => ({
      clique,
      child,
      logs: Float64Array.from(logs, (log) => log ?? -Infinity),
      place: onto(clique, scope),
    }));
    this.homes = homes.map((clique, variable) => ({ clique, place: onto(clique, [variable]) }));
  }

  /** The table that allows a variable only this state. */
  indicator(variable, state) {
    const logs = new Float64Array(this.sizes[variable]).fill(-Infinity);
    logs[state] = 0;
    return { ...this.homes[variable], logs };
  }

  /** Pass messages up to the root, whose one cell is then the total weight of these tables. */
  collect(tables) {
    const beliefs = this.cliques.map(({ fromChild }) => new Float64Array(fromChild.cells.length));
    for (const { clique, logs, place } of tables) multiplyInto(beliefs[clique], logs, place);
    const messages = this.cliques.slice(0, -1).map(({ parent, fromChild, fromParent }, clique) => {
      const message = sumOnto(beliefs[clique], fromChild);
      multiplyInto(beliefs[parent], message, fromParent);
      return message;
    });
    return { beliefs, messages, logWeight: beliefs.at(-1)[0] };
  }

  /** Pass messages back down, and give the logs of each variable's marginal. */
  distribute({ beliefs, messages }) {
    for (let clique = messages.length - 1; clique >= 0; clique--) {
      const { parent, fromChild, fromParent } = this.cliques[clique];
      const sent = messages[clique];
      const news = sumOnto(beliefs[parent], fromParent).map((log, cell) =>
        log === -Infinity ? log : log - sent[cell],
      );
      multiplyInto(beliefs[clique], news, fromChild);
    }
    return this.homes.map(({ clique, place }) => normalised(sumOnto(beliefs[clique], place)));
  }
}
