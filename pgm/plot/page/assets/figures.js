// Probabilities as text. They arrive as logs, so that 1e-400 does not read as zero.

/** Such as "4.4e-7", from a natural log. */
function scientific(log, digits) {
  const exponent = Math.floor(log / Math.LN10);
  const [mantissa, carry] = Math.exp(log - exponent * Math.LN10)
    .toExponential(digits - 1)
    .split("e");
  return `${mantissa}e${exponent + Number(carry)}`;
}

/** One state's share of a distribution. Only what is certain or impossible reads 100% or 0%. */
function percentage(logs, state) {
  const percent = 100 * Math.exp(logs[state]);
  if (logs[state] === -Infinity) return "0%";
  if (percent < 0.01) return scientific(logs[state], 2);
  if (percent < 1) return `${percent.toPrecision(2)}%`;
  if (percent < 99.95) return `${percent.toFixed(1)}%`;
  return logs.every((log, other) => other === state || log === -Infinity) ? "100%" : ">99.9%";
}

function probabilityText(log) {
  if (log === -Infinity) return "0";
  return log < Math.log(1e-4) ? scientific(log, 4) : String(Number(Math.exp(log).toPrecision(4)));
}

/** The posterior over the prior, which shows a change in a rare state as well as in a common one. */
function ratioText(logPosterior, logPrior) {
  const log = logPosterior - logPrior;
  if (logPosterior === logPrior || Math.abs(log) < 1e-9) return "same";
  if (log === Infinity) return "from 0";
  if (log === -Infinity) return "× 0";
  return `× ${Math.abs(log) > Math.log(1e4) ? scientific(log, 2) : +Math.exp(log).toPrecision(3)}`;
}
