"""`pgm counterfactual`: what a variable would have been, in the case that was observed."""

from __future__ import annotations

import click

from pgm.cli.distributions import print_joint, print_summaries
from pgm.cli.evidence import do_option, given_option, read_findings, read_interventions
from pgm.cli.inputs import read_network
from pgm.cli.options import encoding_option, json_option, memory_option
from pgm.cli.printing import print_json
from pgm.core.factor import Factor


@click.command(short_help="What TARGET would have been under an intervention.")
@click.argument("source", metavar="MODEL")
@click.argument("target")
@do_option
@given_option
@click.option("--bounds", is_flag=True, help="Give bounds, which plain CPTs always allow.")
@click.option("--trust-tables", is_flag=True, help="Take learned tables as the truth.")
@memory_option
@encoding_option
@json_option
def counterfactual(
    source: str,
    target: str,
    do: tuple[str, ...],
    given: tuple[str, ...],
    bounds: bool,
    trust_tables: bool,
    as_json: bool,
) -> None:
    """The distribution that TARGET would have had under --do, in a case that showed --given.

    \b
    Examples:
      pgm counterfactual asia dysp --do smoke=no --given smoke=yes
      pgm counterfactual asia lung --do smoke=no --given smoke=yes,lung=yes --bounds
    """
    if not do:
        raise click.UsageError("say with --do what would have been different")
    net = read_network(source)
    query = target, read_interventions(net, do), read_findings(net, given).given
    if bounds:
        found = net.counterfactual_bounds(*query, trust_tables=trust_tables)
        ends = {"lower": found.lower.to_dict(), "upper": found.upper.to_dict()}
        if as_json:
            print_json({**ends, "sharp": found.sharp})
        else:
            click.echo(found)
        return
    answer = net.counterfactual(*query, trust_tables=trust_tables)
    if isinstance(answer, Factor) and not as_json:
        print_joint(answer, as_json=False)
    else:
        print_summaries([target], {target: answer}, None, as_json)
