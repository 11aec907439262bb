"""Selectors that have learned a few columns, and the scores that integration gives for normal data."""

import numpy as np
import pandas as pd
from scipy.special import xlogy
from scipy.stats import norm

import streamfeat as sf


def true_score(means, shares=(0.5, 0.5)):
    """Of a number that is normal with variance 1 and one of these means, by label."""
    grid, shares = np.linspace(-12, 20, 4001), np.asarray(shares)
    densities = norm.pdf(grid, np.array(means, float)[:, None])
    return np.trapezoid(shares @ xlogy(densities, densities / (shares @ densities)), grid)


def learned(columns, y, w=None, t=None, **settings):
    model = sf.FeatureSelector(**settings)
    model.learn_many(pd.DataFrame(columns), y, w=w, t=t)
    return model


def scores(model):
    return dict(model.top_k(1000))
