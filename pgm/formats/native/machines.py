"""Boltzmann machines in pgm's own format: their weights, not the factors made from them."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from pgm.formats.native.networks import variable_fields, variable_from
from pgm.formats.native.record import Fields, Record, attributes
from pgm.rbm import RBM, BoltzmannMachine, RBMStack
from pgm.rbm.training.history import Epoch
from pgm.runtime.display import with_article
from pgm.runtime.errors import FormatError

_FIRST_SCORES = 5  # The columns of "history". Those of "log_likelihoods" follow them.


def machine_fields(machine: object) -> Fields:
    """The kind and parameters of a machine, or of a stack of them."""
    if isinstance(machine, RBMStack):
        return {"kind": "RBMStack", "machines": list(map(machine_fields, machine.machines))}
    if isinstance(machine, BoltzmannMachine):
        fields = {"kind": "BoltzmannMachine", **attributes(machine, "names", "hidden", "bias")}
        fields |= {"spins": True} if machine.spins else {}
    elif isinstance(machine, RBM):
        fields = _rbm_fields(machine)
    else:
        kind = with_article(type(machine).__name__)
        raise FormatError(f"only models and graphs can be saved, not {kind}")
    return fields | attributes(machine, "weights", "title", "positions")


def _rbm_fields(rbm: RBM) -> Fields:
    """What version 1 does not hold is written only if the machine has it."""
    names = "visible_names", "hidden_names", "visible_bias", "hidden_bias"
    fields = {"kind": "RBM", **attributes(rbm, *names)}
    if isinstance(rbm.visible_scale, Mapping):
        fields["scales"] = dict(rbm.visible_scale)
    elif rbm.visible_scale is not None:
        fields["visible_scale"] = rbm.visible_scale
    if rbm.states:
        fields["categorical"] = [variable_fields(rbm.variables[name]) for name in rbm.states]
    if rbm.missing != "unobserved":
        fields["missing"] = rbm.missing
    if rbm.epochs:
        fields["history"], likelihoods = np.hsplit(np.array(rbm.epochs, float), [_FIRST_SCORES])
        fields |= {} if np.isnan(likelihoods).all() else {"log_likelihoods": likelihoods}
    return fields


def machine_from(record: Record, kind: str) -> RBM | RBMStack | BoltzmannMachine:
    """The inverse of `machine_fields`."""
    if kind == "RBMStack":
        return RBMStack(map(_rbm, record.records("machines")))
    if kind == "RBM":
        return _rbm(record)
    return BoltzmannMachine(
        record.array("weights"),
        record.array("bias"),
        record.get("hidden", int),
        spins=record.get("spins", bool, False),
        names=record.names("names"),
        **record.title_and_positions(),
    )


def _rbm(record: Record) -> RBM:
    units = map(variable_from, record.records("categorical") if "categorical" in record else [])
    scale = record.array("visible_scale") if "visible_scale" in record else None
    return RBM(
        record.array("weights"),
        record.array("visible_bias"),
        record.array("hidden_bias"),
        record.get("scales", dict) if "scales" in record else scale,
        states={unit.name: unit for unit in units},
        missing=record.get("missing", str, "unobserved"),
        visible_names=record.names("visible_names"),
        hidden_names=record.names("hidden_names"),
        epochs=_epochs(record) if "history" in record else (),
        **record.title_and_positions(),
    )


def _epochs(record: Record) -> list[Epoch]:
    history = record.array("history")
    if history.shape[1:] != (_FIRST_SCORES,) or not np.isfinite(history[:, 0]).all():
        raise record.error("history", f"rows of {', '.join(Epoch._fields[:_FIRST_SCORES])}")
    if "log_likelihoods" in record:
        if (likelihoods := record.array("log_likelihoods")).shape != (len(history), 2):
            raise record.error("log_likelihoods", "a pair of numbers for each epoch")
        history = np.hstack([history, likelihoods])
    return [
        Epoch(int(updates), *(x if np.isfinite(x) else None for x in scores))
        for updates, *scores in history.tolist()
    ]
