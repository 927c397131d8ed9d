"""The arithmetic of a contraction: copy tiles out of two tables, multiply them, and store the sum.

As in `sum_product`, weights stay linear and are scaled by powers of two, which is exact. The
extreme cells of two tables show beforehand whether their product could leave the range of floats.
"""

import math
from typing import NamedTuple

import numpy as np

from pgm.inference.elimination.contraction.tiles import (
    BATCH,
    COLUMN,
    INNER,
    ROW,
    A,
    B,
    C,
    Copy,
    Tiling,
    count_tiles,
    find_corners,
    plan_copy,
    tile_step,
)
from pgm.inference.elimination.sum_product import ALL_ZERO, DONE, OUT_OF_RANGE
from pgm.runtime.arrays import Floats, Ints
from pgm.runtime.kernel import helper, kernel

NO_POSITIVE_CELL = 2**63 - 1

_MOST_SPAN = 1900  # of binary exponents, which leaves room for a sum of 2^60 terms


class Workspace(NamedTuple):
    """The tables of a run. Each node has two: its own, and its number plus the count of nodes."""

    sizes: Ints
    scopes: Ints
    widths: Ints
    """A node's axes are `scopes[node, :widths[node]]`, the slowest first."""
    arena: Floats
    starts: Ints
    powers: Ints
    """Table t is `arena[starts[t]:]`, times two to the power `powers[t]`."""
    extremes: Ints
    """Shaped (table, 2): its least and greatest positive cells, as bits, which sort alike."""


@kernel
def run_steps(
    space: Workspace, steps: Ints, in_logs: bool, parts: int, part: int
) -> tuple[int, int, int]:
    """Make each step, a row of the tables A, B and C; or one of some equal parts of a single step.

    Returns a status, and the extremes of what was made last, which a part does not store itself.
    """
    least, greatest = NO_POSITIVE_CELL, 0
    for step in range(len(steps)):
        a, b, c = steps[step, A], steps[step, B], steps[step, C]
        power_a = power_b = 0
        if not in_logs:
            if space.extremes[a, 1] == 0 or space.extremes[b, 1] == 0:
                return ALL_ZERO, least, greatest
            power_a, span_a = _exponents(space, a)
            power_b, span_b = _exponents(space, b)
            if span_a + span_b > _MOST_SPAN:
                return OUT_OF_RANGE, least, greatest
            space.powers[c] = space.powers[a] + power_a + space.powers[b] + power_b
        nodes = len(space.widths)
        tiling = tile_step(
            space.sizes,
            space.scopes[a % nodes][: space.widths[a % nodes]],
            space.scopes[b % nodes][: space.widths[b % nodes]],
            space.scopes[c % nodes][: space.widths[c % nodes]],
            in_logs,
        )
        starts = space.starts[a], space.starts[b], space.starts[c]
        scales = 2.0**-power_a, 2.0**-power_b
        least, greatest = _multiply(tiling, space.arena, starts, scales, in_logs, part, parts)
        if parts == 1:
            space.extremes[c, 0], space.extremes[c, 1] = least, greatest
    return DONE, least, greatest


@helper
def _exponents(space: Workspace, table: int) -> tuple[int, int]:
    """The middle and the span of the binary exponents of a table's positive cells."""
    low, high = int(space.extremes[table, 0] >> 52), int(space.extremes[table, 1] >> 52)
    is_subnormal = low == 0
    return (low + high) // 2 - 1023, 2 * _MOST_SPAN if is_subnormal else high - low


@kernel
def _multiply(
    tiling: Tiling,
    arena: Floats,
    starts: tuple[int, int, int],
    scales: tuple[float, float],
    in_logs: bool,
    part: int,
    parts: int,
) -> tuple[int, int]:
    """Fill a part of C's tiles, and return the extremes of those."""
    in_a = plan_copy(tiling, A)
    in_b = plan_copy(tiling, B)
    in_c = plan_copy(tiling, C)
    tile_a = np.empty(len(in_a.in_tile), np.float64)
    tile_b = np.empty(len(in_b.in_tile), np.float64)
    tile_c = np.empty(len(in_c.in_tile), np.float64)
    term = np.empty(len(in_c.in_tile), np.float64)
    bits = tile_c.view(np.int64)
    tiles, terms = count_tiles(tiling.axes)
    least, greatest, held_b = NO_POSITIVE_CELL, 0, -1
    for number in range(tiles * part // parts * terms, tiles * (part + 1) // parts * terms):
        corner_a, corner_b, corner_c = find_corners(tiling.axes, number)
        _gather(arena[starts[A] + corner_a :], in_a, scales[A], tile_a)
        if corner_b != held_b:
            _gather(arena[starts[B] + corner_b :], in_b, scales[B], tile_b)
            held_b = corner_b
        is_first = number % terms == 0
        if not tiling.by_blas:
            _multiply_lanes(tiling.shape, tile_a, tile_b, tile_c, is_first, in_logs)
        else:
            _multiply_matrices(tiling.shape, tile_a, tile_b, tile_c if is_first else term)
            for cell in range(0 if is_first else len(term)):
                tile_c[cell] += term[cell]
        if (number + 1) % terms == 0:
            for cell in range(len(bits)):
                greatest = max(greatest, bits[cell])
                least = min(least, bits[cell] if bits[cell] > 0 else NO_POSITIVE_CELL)
            _scatter(tile_c, in_c, arena[starts[C] + corner_c :])
    return least, greatest


@kernel
def _multiply_matrices(shape: Ints, tile_a: Floats, tile_b: Floats, tile_c: Floats) -> None:
    batches, rows, columns, inner = shape[BATCH], shape[ROW], shape[COLUMN], shape[INNER]
    a = tile_a.reshape(batches, inner, columns)
    b = tile_b.reshape(batches, inner, rows)
    c = tile_c.reshape(batches, rows, columns)
    for batch in range(batches):
        np.dot(b[batch].T, a[batch], c[batch])


@helper
def _multiply_lanes(
    shape: Ints, tile_a: Floats, tile_b: Floats, tile_c: Floats, is_first: bool, in_logs: bool
) -> None:
    lanes = shape[BATCH] * shape[COLUMN]
    for row in range(shape[ROW]):
        for inner in range(shape[INNER]):
            a, b = tile_a[inner * lanes :], tile_b[(row * shape[INNER] + inner) * lanes :]
            c, is_empty = tile_c[row * lanes :], is_first and inner == 0
            if in_logs:
                for lane in range(lanes):
                    c[lane] = _add_logs(-np.inf if is_empty else c[lane], a[lane] + b[lane])
            elif is_empty:
                for lane in range(lanes):
                    c[lane] = a[lane] * b[lane]
            else:
                for lane in range(lanes):
                    c[lane] += a[lane] * b[lane]


@helper
def _add_logs(first: float, second: float) -> float:
    top, gap = max(first, second), abs(first - second)
    return top + math.log1p(math.exp(-gap)) if gap < 40 else top


@helper
def _gather(table: Floats, copy: Copy, scale: float, tile: Floats) -> None:
    for start in range(0, len(tile), copy.period):
        source, target = table[copy.in_table[start] :], tile[copy.in_tile[start] :]
        if copy.is_adjacent:
            for cell in range(copy.period):
                target[cell] = scale * source[cell]
        else:
            for cell in range(copy.period):
                target[copy.in_tile[cell]] = scale * source[copy.in_table[cell]]


@helper
def _scatter(tile: Floats, copy: Copy, table: Floats) -> None:
    for start in range(0, len(tile), copy.period):
        source, target = tile[copy.in_tile[start] :], table[copy.in_table[start] :]
        if copy.is_adjacent:
            for cell in range(copy.period):
                target[cell] = source[cell]
        else:
            for cell in range(copy.period):
                target[copy.in_table[cell]] = source[copy.in_tile[cell]]
