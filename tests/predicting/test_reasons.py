"""Reasons set a row against the average row, and are the same in a list of any length."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from mkreport.analysis import compute
from tests.predicting.test_python import NEW, QUICK, pipeline
from tests.support import classes, job_of, numbers, quick


def reasons_in(found):
    return found.filter(like="reason")


def columns_named(found):
    return reasons_in(found).map(lambda reason: reason.partition(" ")[0])


@pytest.mark.parametrize(
    "model", ["ols", "additive", "boosting", "log_linear", pipeline(LinearRegression())]
)
def test_a_reason_is_the_move_against_the_columns_average(model):
    frame, in_logs = numbers(), model == "log_linear"
    report = quick(frame, models={"m": model}, **QUICK)

    def score(**changed):
        return (np.log if in_logs else np.asarray)(report.model.predict(NEW.assign(**changed)))

    shares = frame.region.value_counts(normalize=True)
    averages = {name: score(**{name: frame[name].mean()}) for name in "abc"}
    averages["region"] = sum(share * score(region=level) for level, share in shares.items())
    moves = pd.DataFrame({name: score() - each for name, each in averages.items()}, NEW.index)
    found, checked = report.predict(NEW), 0
    for row in found.index[found.caution == ""]:
        sizes = moves.loc[row].abs().sort_values(ascending=False)
        for rank, reason in enumerate(filter(None, reasons_in(found).loc[row])):
            said = re.fullmatch(r"(\w+) is .*, which (\w+) the prediction by ([\d.]+)%?", reason)
            move = moves.loc[row, said[1]]
            assert abs(move) == pytest.approx(sizes.iloc[rank], abs=sizes.iloc[0] / 10)
            assert (said[2] == "raises") == (move > 0) and reason.endswith("%") == in_logs
            amount = 100 * abs(np.expm1(move)) if in_logs else abs(move)
            assert float(said[3]) == pytest.approx(amount, rel=0.05, abs=0.1)
            checked += 1
    assert checked > 2 * len(NEW)


@pytest.mark.parametrize("cuts", [(20.5,), (19.5, 21.5)])
@pytest.mark.parametrize("model", ["logistic", "boosting", "tree"])
def test_a_class_reason_gives_the_probability_at_the_columns_average_and_as_it_is(model, cuts):
    frame = classes(labels="pqr", cuts=cuts).drop(columns="region")
    report, new = quick(frame, models=[model], **QUICK), numbers(30, seed=1)
    said = report.predict(new).reason_1.str.extract(
        r"^(\w) is .* that y is (\w), from \D*([\d.]+)% to \D*([\d.]+)%$"
    )
    assert len(said.dropna()) >= 10  # a tree gives many rows no reason
    for row, (name, label, before, after) in said.dropna().iterrows():
        both = pd.concat([new.loc[[row]].assign(**{name: frame[name].mean()}), new.loc[[row]]])
        percents = 100 * report.model.predict_proba(both)[:, "pqr".index(label)]
        assert [float(before), float(after)] == pytest.approx(percents, abs=0.51)


def customers(rows, seed):
    """Most have a monthly contract, which raises the risk. Nearly nobody has a pool."""
    generator = np.random.default_rng(seed)
    contract = generator.choice(["monthly", "one year", "two years"], rows, p=[0.6, 0.2, 0.2])
    months, calls = generator.integers(1, 70, rows), generator.poisson(1, rows)
    pool = np.where(generator.random(rows) < 0.01, "yes", None)
    paper = 1 * (generator.random(rows) < 0.7)
    risk = 2 * (contract == "monthly") - months / 25 + calls / 2 + paper - 2 * (pool == "yes") - 2
    y = np.where(generator.random(rows) < expit(risk), "yes", "no")
    columns = {"contract": contract, "months": months, "calls": calls, "pool": pool}
    return pd.DataFrame({**columns, "paper": paper, "y": y})


@pytest.mark.parametrize("model", ["logistic", "boosting"])
def test_a_flagged_rows_reasons_push_towards_the_flag_in_a_list_of_any_length(model, monkeypatch):
    report = quick(customers(2_000, 0), models=[model], decision={"capacity": 50}, **QUICK)
    new = customers(500, 1)
    found = report.predict(new)
    flagged = columns_named(found[found.flagged])
    assert not reasons_in(found[found.flagged]).stack().str.contains("lowers").any()
    assert (flagged == "contract").any(axis=1).mean() > 0.9 and (flagged == "paper").any(axis=None)
    assert not (columns_named(found[new.pool.isna()]) == "pool").any(axis=None)
    pd.testing.assert_frame_equal(reasons_in(report.predict(new[:9])), reasons_in(found)[:9])
    monkeypatch.setattr("mkreport.predict.csv_file._CELLS_PER_SPAN", 900)
    monkeypatch.setattr("mkreport.predict.reasons._CELLS_PER_CALL", 500)
    pd.testing.assert_frame_equal(report.predict(new), found)


def wide(weights, rows=400, seed=0):
    generator = np.random.default_rng(seed)
    x = generator.normal(size=(rows, len(weights))).round(4)
    return pd.DataFrame(x).add_prefix("x").assign(y=x @ weights + generator.normal(size=rows) / 20)


def test_a_wide_tables_reasons_come_from_the_dozen_columns_that_move_rows_most():
    weights = np.append(np.full(8, 0.4), np.ones(12))
    found = quick(wide(weights), models=["additive"], **QUICK).predict(wide(weights, 200, seed=1))
    assert set(columns_named(found).stack()) == {f"x{number}" for number in range(8, 20)}


def test_a_linear_model_keeps_all_its_terms_and_a_trivial_reason_is_blank():
    frame = wide(np.append(np.ones(15), 0.1))
    average = frame.mean().to_frame().T
    new = pd.concat([average.assign(x15=3.0), average.assign(x15=1.0), average])
    found = columns_named(quick(frame, **QUICK).predict(new))
    assert found.to_numpy().tolist() == [["x15", "", ""], ["", "", ""], ["", "", ""]]


@pytest.mark.parametrize(("model", "positive"), [("logistic", "no"), ("boosting", "yes")])
def test_a_texts_reason_names_its_telling_words_and_does_not_quote_it(model, positive):
    generator = np.random.default_rng(0)
    filler = [
        "the",
        "a",
        "parcel",
        "came",
        "on",
        "monday",
        "with",
        "some",
        "other",
        "things",
        "from",
        "our",
        "shop",
        "and",
        "then",
    ]
    is_bad = generator.random(600) < 0.4
    notes = [
        " ".join([*generator.choice(filler, 9), "broken" if bad else "lovely"]) for bad in is_bad
    ]
    y = np.where(is_bad ^ (generator.random(600) < 0.1), "yes", "no")
    frame = pd.DataFrame({"notes": notes, "a": generator.normal(size=600), "y": y})
    report = quick(frame, models=[model], positive=positive, **QUICK)
    found = report.predict(pd.DataFrame({"notes": ["Ann says it came broken"], "a": [0.0]}))
    direction = "raises" if positive == "yes" else "lowers"
    assert re.fullmatch(rf"notes mentions “broken”.*, which {direction} .*", found.reason_1[0])
    assert "Ann" not in found.to_string()


def test_a_cell_of_a_kind_that_training_never_had_is_no_reason():
    frame = numbers().assign(a=lambda f: np.exp(f.a), y=lambda f: f.y + 5 * f.a)
    new = pd.DataFrame({"a": [None, 9], "b": 2, "c": 0, "region": ["east", "north"]})
    found = columns_named(quick(frame, **QUICK).predict(new))
    assert found.to_numpy().tolist() == [["b", "", ""], ["a", "b", "region"]]


class Strict(LinearRegression):
    def predict(self, X):
        if not np.allclose(X[:, 0], X[:, 1], atol=0.5):
            raise ValueError("the two must agree")
        return super().predict(X)


def test_a_model_that_refuses_made_up_rows_still_predicts_and_says_why_it_has_no_reasons():
    frame = numbers()[["a", "y"]].assign(twin=lambda f: f.a + numbers().c / 20)
    model = make_pipeline(FunctionTransformer(np.asarray), Strict())
    job, said = job_of(frame, models={"m": model}, **QUICK), []
    fitted = compute(job, jobs=1).examined.fitted
    found = fitted.predict(
        fitted.schema.read_frame(frame), frame, SimpleNamespace(notice=said.append)
    )
    assert (found.reasons.columns == -1).all() and "the two must agree" in said[0]
