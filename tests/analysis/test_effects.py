"""A sweep's effects, against statsmodels and against results in which there is none."""

import itertools

import numpy as np
import pandas as pd
import pytest

from jaxgene.analysis.effects import effects, merged


def grid(seeds, *levels):
    *columns, _ = zip(*itertools.product(*levels, range(seeds)), strict=True)
    return [list(column) for column in columns]


def test_effects_and_intervals_are_those_of_a_regression_even_with_a_run_missing():
    from statsmodels.formula.api import ols

    a, b = (own[1:] for own in grid(3, "xy", "pqr"))
    values = np.random.default_rng(0).normal(size=len(a)) + (np.array(a) == "y")
    # Patsy's simple coding: each level against the first, about the mean of the cells.
    simple = {f"simple{n}": (np.eye(n) - 1 / n)[:, 1:] for n in (2, 3)}
    table = pd.DataFrame({"a": a, "b": b, "y": values})
    fit = ols(
        f"y ~ C(a, {simple['simple2'].tolist()}) * C(b, {simple['simple3'].tolist()})", table
    ).fit()
    expected = np.column_stack([fit.params, fit.conf_int()])[1:]
    found = effects([a, b], values)
    assert [own["of"] for own in found] == [["y"], ["q"], ["r"], ["y", "q"], ["y", "r"]]
    got = [[own[key] for key in ("effect", "low", "high")] for own in found]
    assert got == pytest.approx(expected, abs=1e-5)


def test_with_no_effect_one_interval_in_twenty_excludes_zero():
    rng, factors = np.random.default_rng(0), grid(3, "xy", "pq")
    found = [own for _ in range(600) for own in effects(factors, rng.beta(4, 4, 12))]
    assert np.mean([own["low"] > 0 or own["high"] < 0 for own in found]) == pytest.approx(0.05, 0.3)


def test_settings_that_change_together_are_one_factor_and_a_gap_gives_no_effects():
    assert merged({"a": [1, 1, 2], "b": "xxy"}) == [["a=1, b=x", "a=1, b=x", "a=2, b=y"]]
    assert effects(["xxyy", "pqpp"], [1, 2, 3, 4]) == []
    assert effects(["xy"], [1, 3]) == [
        {"of": ["y"], "against": ["x"], "effect": 2, "low": None, "high": None}
    ]
