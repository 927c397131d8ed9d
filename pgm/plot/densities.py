"""Pictures of a continuous variable's distribution: a curve in a node, and a chart with axes."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from pgm.core.joint_mixture import JointMixture
from pgm.core.mixtures import GaussianMixture, Mixture, PoissonMixture
from pgm.plot import style
from pgm.plot.canvas import LITERAL, one_line, with_minus
from pgm.plot.charts import Chart, panels, require_few, tidy
from pgm.plot.tables import percentage
from pgm.runtime.arrays import Floats

_POINTS, _CONTOUR_POINTS, _MOST_COUNTS = 241, 90, 60
_MOST_COMPONENTS = 2000  # More are resampled to this many, which looks the same.
_MOST_RESOLVED, _MOST_OUTLINED = 24, 8
_TAIL = 1e-3


class Curve(NamedTuple):
    """A distribution as lines to draw."""

    points: Floats
    densities: Floats
    """Both empty if there is no density."""
    spikes: Floats
    masses: Floats
    """The values that have a probability of their own, and those probabilities."""
    summary: str

    @property
    def span(self) -> tuple[float, float]:
        """The least and the greatest value that is drawn."""
        values = np.concatenate([self.points, self.spikes])
        return float(values.min()), float(values.max())


def curve_of(posterior: Mixture) -> Curve:
    """The middle 99.8% of a distribution."""
    mean = posterior.mean
    sd = posterior.sd
    nothing = np.empty(0)
    summary = f"{figure(mean, sd)} ± {figure(sd, sd)}" if sd else with_minus(f"{mean:.6g}")
    shown = _thinned(posterior)
    weights, means, sds = shown.components
    low, high = shown.interval(1 - 2 * _TAIL)
    if isinstance(shown, PoissonMixture):
        counts = np.unique(np.linspace(low, high, _MOST_COUNTS).round())
        return Curve(nothing, nothing, counts, np.asarray(shown.pmf(counts)), summary)
    is_shown = (sds == 0) & (weights >= _TAIL)
    if low == high or not sds.any():
        return Curve(nothing, nothing, means[sds == 0], weights[sds == 0], summary)
    heaviest = np.argsort(-weights)[:_MOST_RESOLVED]  # A narrow peak could fall between points.
    peaks = means[heaviest, None] + sds[heaviest, None] * np.linspace(-3, 3, 25)
    points = np.union1d(np.linspace(low, high, _POINTS), peaks.clip(low, high))
    smooth = GaussianMixture(shown.variable, weights[sds > 0], means[sds > 0], sds[sds > 0])
    return Curve(
        points, np.asarray(smooth.pdf(points)), means[is_shown], weights[is_shown], summary
    )


def _thinned(posterior: Mixture) -> Mixture:
    weights, means, sds = posterior.components
    if len(weights) <= _MOST_COMPONENTS:
        return posterior
    marks = (np.arange(_MOST_COMPONENTS) + 0.5) / _MOST_COMPONENTS
    kept, counts = np.unique(np.searchsorted(weights.cumsum(), marks), return_counts=True)
    return type(posterior)(posterior.variable, counts / counts.sum(), means[kept], sds[kept])


def figure(number: float, spread: float) -> str:
    """A number to the digits that matter beside a spread."""
    if abs(number) < 5e-4 * spread or not number:
        return "0"
    more = math.floor(math.log10(abs(number))) - math.floor(math.log10(spread or abs(number)))
    digits = min(max(3 + more, 1), 8)
    rounded = float(f"{number:.{digits}g}")
    is_whole = 10 ** (digits - 1) <= abs(rounded) < 1e7
    return with_minus(f"{rounded:,.0f}" if is_whole else f"{rounded:.{digits}g}")


def density_chart(posterior: Mixture) -> Chart:
    """The density, with its components, its mean and its central 95%."""
    return Chart((6.4, 3.6), lambda ax: _fill(panels(ax, [(0.8, 0.6, 0.3, 0.45)])[0], posterior))


def _fill(panel: Axes, posterior: Mixture) -> None:
    curve = curve_of(posterior)
    lower, upper = posterior.interval(0.95)
    if len(curve.points):
        inside = (lower <= curve.points) & (curve.points <= upper)
        label = f"95%: {figure(lower, posterior.sd)} to {figure(upper, posterior.sd)}"
        panel.fill_between(
            curve.points, curve.densities, where=inside, color=style.MIST, label=label
        )
        weights, means, sds = posterior.components
        for at in np.flatnonzero(sds) if 1 < len(weights) <= _MOST_OUTLINED else ():
            one = GaussianMixture(posterior.variable, weights[[at]], means[[at]], sds[[at]])
            panel.plot(curve.points, one.pdf(curve.points), color=style.GREY, lw=0.8, ls="--")
        panel.plot(curve.points, curve.densities, color=style.BLUE, lw=1.8)
        panel.set(ylabel="density", ylim=(0, 1.2 * curve.densities.max()))
        panel.legend(frameon=False, fontsize="small")
    heights = curve.masses
    if len(curve.points) and len(heights):  # They have no place on the scale of a density.
        heights = heights * curve.densities.max() / heights.max()
        for value, height, mass in zip(curve.spikes, heights, curve.masses, strict=True):
            panel.text(value, 1.04 * height, percentage(mass), color=style.VERMILION, ha="center")
    elif len(heights):
        panel.set(ylabel="probability", ylim=(0, 1.2 * heights.max()))
    colour = style.VERMILION if len(curve.points) else style.BLUE
    panel.vlines(curve.spikes, 0, heights, colour, lw=2)
    panel.plot(curve.spikes, heights, "o", color=colour, ms=4)
    panel.set_xlabel(one_line(posterior.variable.title or posterior.variable.name, 60), **LITERAL)
    panel.set_title(curve.summary, size="medium")
    tidy(panel, whole_numbers=isinstance(posterior, PoissonMixture))


def joint_chart(joint: JointMixture) -> Chart:
    """The contours of two continuous variables, or else each one's own density."""
    count, covariances = len(joint.continuous), joint.components.covariances
    require_few(count)
    has_density = count == 2 and len(covariances) <= _MOST_COMPONENTS
    has_density = has_density and bool(
        (np.linalg.det(covariances) > 1e-9 * covariances.diagonal(0, 1, 2).prod(1)).all()
    )

    def contours(ax: Axes) -> None:
        (panel,) = panels(ax, [(0.85, 0.6, 0.3, 0.4)])
        ranges = (joint[own.name].interval(1 - 2 * _TAIL) for own in joint.continuous)
        sides = [np.linspace(low, high, _CONTOUR_POINTS) for low, high in ranges]
        densities = np.asarray(joint.pdf(np.stack(np.meshgrid(*sides), axis=-1)))
        levels = densities.max() * np.array([0.01, 0.05, 0.15, 0.3, 0.5, 0.75, 1])
        panel.contourf(*sides, densities, levels, cmap="Blues", vmin=-0.15 * levels[-1])
        panel.set_xlabel(one_line(joint.continuous[0].name), **LITERAL)
        panel.set_ylabel(one_line(joint.continuous[1].name), **LITERAL)
        panel.set_title(with_minus(f"correlation {joint.correlation[0, 1]:.3f}"), size="medium")

    def each(ax: Axes) -> None:
        for panel, own in zip(
            panels(ax, [(0.8, 0.6, 0.3, 0.45)], count), joint.continuous, strict=True
        ):
            _fill(panel, joint[own.name])

    return Chart((5.4, 4.6), contours) if has_density else Chart((6.4, 2.8 * count), each)
