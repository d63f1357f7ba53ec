"""The link from a cheap level to an expensive one, with no settings."""

from dataclasses import replace
from functools import partial

import numpy as np

from stratakan.arrays import Array
from stratakan.fidelity import adjusting
from stratakan.fidelity.echo import with_echo
from stratakan.fidelity.forms import Form, forms
from stratakan.fidelity.link import Link
from stratakan.network import Network
from stratakan.training.centres import on_all_rows
from stratakan.training.choice import single_candidates
from stratakan.training.evidence import start_at, tune
from stratakan.training.fit import Blend, Fit
from stratakan.training.products import Products, tuning_rows
from stratakan.training.weighting import Candidate, blend, by_score, by_stacking

_FEW_ROWS = 200  # on which every form can be afforded
_FINALISTS = 3
_ODDS_ALONE = -3.0  # the log prior probability of each model that ignores the cheap level


def fit_link(link: Link, basis: str, zeros: Array, rng: np.random.Generator) -> Blend:
    """Weigh the forms of link, and the expensive rows alone. Rows are in random order."""
    if len(link.y) <= _FEW_ROWS:
        weights = by_score(candidates := _for_few_rows(link, zeros, rng), link.cleanness)
    else:
        weights = by_stacking(candidates := _for_many_rows(link, basis, rng))
    head = blend(candidates, weights, range(link.features.shape[1]))
    return with_echo(link, head)


def _for_few_rows(link: Link, zeros: Array, rng: np.random.Generator) -> list[Candidate]:
    candidates, moved = list[Candidate](), list[Candidate]()
    for form in forms(link):
        if form.adjusts == "kink":
            candidates += adjusting.kinked(link, form)
        elif form.adjusts:
            moved += adjusting.moved(link, form, rng)
        else:
            candidates.append(_solve(link, form, _FEW_ROWS))
    if moved:  # each runs the cheap level once more in every prediction, so only the best stays
        candidates.append(moved[by_score(moved, link.cleanness).argmax()])
    if link.x:
        alone = Products(link.U[:, link.x], link.y, zeros).on_sample
        candidates += [replace(c, odds=_ODDS_ALONE).behind(link.reading(link.x)) for c in alone]
    return candidates


def _for_many_rows(link: Link, basis: str, rng: np.random.Generator) -> list[Candidate]:
    """The forms that do best on a few rows, and a z plus any model of one level."""
    fixed = [form for form in forms(link) if not form.adjusts]
    fixed.sort(key=lambda form: -_solve(link, form, _FEW_ROWS).evidence)
    rows = tuning_rows(len(link.x))
    candidates = [_solve(link, form, rows, rng) for form in fixed[:_FINALISTS]]
    if link.x:
        slopes = candidates[0].build().network.gradient(link.features[:rows])
        line = link.reading([link.z_column]).then(
            Network.linear([slopes[:, 0, link.z_column].mean()])
        )
        rest = link.y - line(link.features)[:, 0]
        for candidate in single_candidates(link.U[:, link.x], rest, basis, rng):
            named = candidate.changed(lambda fit: replace(fit, kind=f"a z + {fit.kind}"))
            candidates.append(named.behind(link.reading(link.x)).plus(line))
    return candidates


def _solve(link: Link, form: Form, rows: int, rng: np.random.Generator | None = None) -> Candidate:
    """Tune the form on the first rows; with `rng`, go on to fit it to them all."""
    y = link.y - form.slope * link.table[:, link.columns["z"][0]]
    starts = [start_at(form.beliefs, 0.05), start_at(form.beliefs, 0.0025, 0.37)]
    solved = tune(form.beliefs, link.table[:rows], y[:rows], starts)
    if rng and rows < len(y):
        solved = on_all_rows(form.beliefs, solved, link.table, y, rng)
    candidate = Candidate.kriging(form.name, solved, lambda: link.lifted, form.odds)
    if form.slope:
        line = link.variables.take([len(link.x)]).then(Network.linear([form.slope]))
        candidate = candidate.plus(line)
    doubt = solved.terms[-2]  # every form ends with the cheap doubt, and then its own noise
    return candidate.changed(partial(_with_unforeseen_doubt, link, doubt.amplitude))


def _with_unforeseen_doubt(link: Link, amplitude: float, fit: Fit) -> Fit:
    """The rows scattered by `amplitude` times the cheap level's doubt.

    A prediction passes that doubt on only by the link's slope, so any more counts as noise.
    """
    slopes = fit.network.gradient(link.features[:_FEW_ROWS])[:, 0, link.z_column]
    excess = np.mean((amplitude**2 - slopes**2) * link.doubts[:_FEW_ROWS] ** 2)
    return replace(fit, noise=fit.noise + max(excess, 0))
