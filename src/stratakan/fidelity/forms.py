"""The forms that a link may take: a linear block and a nonlinear block, as priors."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from stratakan.fidelity.link import Link
from stratakan.training.covariance import Belief, Term, linear, nodes, noise

_MOST_SHIFTED_INPUTS = 6
_ROWS_TO_CHOOSE = 4


@dataclass(frozen=True)
class Form:
    """In names, z is the cheap value, a to c are constants, and f and g are product nodes."""

    name: str
    beliefs: list[Belief]
    odds: float  # its log prior probability
    adjusts: Literal["kink", "shift", "stretch"] | None = None
    slope: float = 0.0  # the prior mean of the coefficient of z


def forms(link: Link) -> list[Form]:
    """Those that suit the link's number of inputs.

    A form more is one more chance to fit a handful of rows by luck, so each has to earn its place.
    """
    at, errors = link.columns, _errors(link)
    x, z, reach = at["x"], at["z"], 0.55 * math.sqrt(len(at["x"]))

    def form(name: str, odds: float, *beliefs: Belief) -> Form:
        return Form(name, [linear(z, 1, 0.3), *beliefs, *errors], odds)

    def gain(factor: str) -> Belief:
        return Belief(nodes(x, 0.2, reach, factors=at[factor]), 1.5, 0.05, 1, 0.5)

    def moved(base: Form, how: Literal["shift", "stretch"]) -> Form:
        return Form(f"{base.name}, with a {how} in z", base.beliefs, base.odds - 0.5, how)

    if x and len(link.y) < _ROWS_TO_CHOOSE:  # any form would fit, so assume a large correction
        return [form("a z + f(x)", 0, Belief(nodes(x, 1, reach)))]
    same_units = link.cheaper.scales[link.output] / link.scale * link.z_scale
    result = [
        Form("z + c", [linear(z, 0.08, 1.5), *errors], 2, slope=same_units),
        form("a z + c", 0),
    ]
    curve = Belief(nodes(z, 1.3, 2), 1, lengths_together=0.5, flatten=0.8)
    if not x:
        return [*result, form("g(z)", -2, curve)]
    plane = linear(x, 0.2, 2)
    correction = Belief(nodes(x, 0.4, reach), 1.7, 0.05, 0.6, 0.5, 0.8)
    selective = Belief(nodes(x, 0.4, 1.6 * reach), 1.7, 0.05, 0.6, 1.3, 0.8)
    rough = Belief(nodes(x, 0.3, reach**2, 0.5), 1.2, 0.05, 0.6, 0.3)
    joint = Term(1.3, (), x + z, (3.3 * reach,) * len(x) + (2,))
    result += [
        flat := form("a z + b x", 0, plane),
        corrected := form("a z + f(x)", 0, correction),
        form("a z + f(some x)", -1, selective),
        form("a z + rough f(x)", 1 - 3 * link.cleanness, rough),
        form("g(x) z + f(x)", 1, gain("z − zero"), correction),
        form("g(x) (z - baseline) + f(x)", 1, gain("z − baseline"), correction),
        form("g(z) + b x", -2, curve, plane),
        curved := form("g(z) + f(x)", -2, curve, correction),
        form("g(x, z)", -2, Belief((joint,), 1.2, 0.05, 0.4, 1.3, 0.8), plane),
        replace(form("a |z - c| + f(x)", -3, linear(at["|s|"], 1, 1), correction), adjusts="kink"),
    ]
    if "x²" in at:
        bowl = linear(at["x²"], 0.4, 2)
        varying = Belief(nodes(z, 1.3, 2) + nodes(z, 1, 2, factors=x), 1, 0.5, 0.5, 0.05, 0.8)
        result += [
            form("a z + quadratic", 0, plane, bowl),
            form("a z² + quadratic", -2, linear(at["z²"], 0.6, 1.5), plane, bowl),
            form("x g(z) + f(x)", -2, varying, correction),
        ]
    if "x x′" in at:
        result.append(form("a z + full quadratic", -1, plane, bowl, linear(at["x x′"], 0.4, 2)))
    # A solver's values are known at the rows only, so they cannot be read at moved inputs.
    if len(x) <= _MOST_SHIFTED_INPUTS and not link.cheaper.chain[0].is_given:
        result += [moved(corrected, "shift"), moved(curved, "shift")]
        result += [moved(corrected, "stretch"), moved(flat, "stretch")]
    return result


def _errors(link: Link) -> list[Belief]:
    """What every form ends with: a constant, the cheap level's errors, and its own noise."""
    at, slope = link.columns, max(abs(link.slope), 0.3)
    nested = [linear(at["surprise"], 0.22, 1)] * bool(np.isfinite(link.surprises).any())
    own = noise(max(0.0025, 0.4 * abs(link.slope) * link.scatter), 1.3 + 2.2 * link.cleanness)
    return [linear((), 1, 0), *nested, noise(0.75 * slope, 0.7, at["doubt"]), own]
