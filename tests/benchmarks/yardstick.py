"""The peer's report: skore on three models. Runs in skore's own environment.

Usage: yardstick.py TABLE TARGET OUTPUT
"""

import sys
from pathlib import Path

import pandas as pd
import skore
from sklearn.linear_model import LassoCV, LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

table, target, output = sys.argv[1:]
frame = pd.read_csv(table)
models = [
    LinearRegression(),
    make_pipeline(StandardScaler(), LassoCV()),
    DecisionTreeRegressor(max_depth=3, random_state=0),
]
report = skore.evaluate(models, frame.drop(columns=target), frame[target], splitter=5)
Path(output).write_text(report._repr_html_(), encoding="utf-8")
