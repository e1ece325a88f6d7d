"""Text, many levels, codes and dates as features, and the blend."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression

import mkreport
from mkreport.models.encoder import Encoder
from mkreport.models.estimators.ensembles import coarsened
from mkreport.models.features import FeatureRows
from mkreport.models.scores import ScoreCoding
from mkreport.models.terms import Terms
from mkreport.models.training import Training
from mkreport.reading.column import Column
from tests.support import classes, cli, contest, numbers, planned, quick, read, visible_text

WORDS = ["".join(letters) for letters in np.random.default_rng(0).choice([*"abcdefgh"], (400, 5))]


def phrases(generator, rows):
    return [" ".join(words) for words in generator.choice(WORDS, (rows, 8))]


def shops(rows=1500, count=150, seed=0):
    frame, generator = numbers(rows, seed), np.random.default_rng(seed + 1)
    shop, effects = generator.integers(count, size=rows), generator.normal(0, 3, count)
    return frame.assign(shop=[f"s{n}" for n in shop], y=frame.y + effects[shop]), effects[shop]


def reviews(rows=500, seed=0):
    generator = np.random.default_rng(seed)
    is_bad = generator.random(rows) < 0.3
    said = np.where(is_bad ^ (generator.random(rows) < 0.03), "broken", "lovely")
    text = [f"{phrase} {word}" for phrase, word in zip(phrases(generator, rows), said, strict=True)]
    return pd.DataFrame({"review": text, "y": np.where(is_bad, "yes", "no")})


def loss(found, model):
    return found.held_out(model).estimates[found.comparison.metric].score.value


def test_a_level_gets_its_own_effect_however_many_there_are():
    frame, _ = shops()
    found = contest(frame, models=["ols", "boosting"], repeats=1)
    # The noise is 1, and ten rows settle a level's mean to about a third of that.
    assert loss(found, "ols") < 1.15
    assert loss(found, "boosting") < 1.4


def test_well_filled_levels_are_a_linear_model_s_indicators():
    frame, _ = shops(count=45)
    matrix = pd.get_dummies(frame.drop(columns="y"), drop_first=True)
    expected = LinearRegression().fit(matrix, frame.y).predict(matrix)
    assert quick(frame, repeats=1).model.predict(frame) == approx(expected)


@pytest.mark.parametrize("make", [numbers, classes])
@pytest.mark.parametrize("noise", ["levels", "words"])
def test_a_column_of_noise_gains_nothing_and_costs_little(make, noise):
    frame, generator = make(2500), np.random.default_rng(1)
    levels = [f"level {n}" for n in generator.integers(1000, size=2500)]
    noisy = frame.assign(extra=levels if noise == "levels" else phrases(generator, 2500))
    models = ["ols" if make is numbers else "logistic", "boosting"]
    plain, found = (contest(f, models=models, repeats=1, folds=3) for f in (frame, noisy))
    assert "extra" in [column.name for column in found.plan.dataset.features]
    for model in models:
        assert loss(found, model) == approx(loss(plain, model), rel=0.02)


@pytest.mark.parametrize("options", [{}, {"group": "g"}, {"time": "t"}])
def test_no_target_reaches_its_own_row_s_encoding(options):
    """Beyond what its level or its words truly say, a row's scores know nothing of its target."""
    frame, truth = shops(1200, 400)
    generator = np.random.default_rng(2)
    is_odd = generator.random(1200) < 0.5
    text = [
        f"{p} {'odd' * int(odd)}" for p, odd in zip(phrases(generator, 1200), is_odd, strict=True)
    ]
    errors = generator.normal(size=1200)
    frame = frame[["shop", "a"]].assign(text=text, y=truth / 3 + is_odd + errors)
    frame = frame.assign(**{name: np.arange(1200) // 20 for name in options.values()})
    plan = planned(frame, **options)
    training = Training.of(plan.dataset, plan.validation, np.arange(1200))
    encoder, crossed = training.prepare(Encoder())
    assert crossed.shape[1] == 4
    seen = encoder.transform(training.features)
    assert np.abs(np.corrcoef(crossed.T, errors)[-1, :-1]).max() < 0.1
    assert np.corrcoef(seen.T, errors)[-1, 1:-1].min() > 0.2


def test_a_group_s_scores_come_from_other_groups():
    frame, _ = shops(1200, 100)
    plan = planned(frame.assign(g=frame.shop), group="g")
    assert (
        not Training.of(plan.dataset, plan.validation, np.arange(1200)).scores["shop"].coding.width
    )


def test_held_out_targets_change_no_prediction():
    frame = shops(600, 60)[0].assign(text=reviews(600).review, part=["fit", "fit", "test"] * 200)
    other = frame.assign(y=frame.y.mask(frame.part == "test", frame.y[::-1].to_numpy()))
    options = {"holdout": {"column": "part", "value": "test"}, "repeats": 1, "folds": 2}
    first, second = (contest(f, models=["ols", "blend"], **options) for f in (frame, other))
    for model in ("ols", "blend"):
        predicted = (found.held_out(model).scored[0].predicted for found in (first, second))
        assert np.array_equal(*predicted)


def test_terms_are_scikit_learn_s_tf_idf():
    texts = sorted(set(phrases(np.random.default_rng(0), 200)))
    column = Column("text", np.arange(len(texts)), tuple(texts), is_text=True)
    expected = TfidfVectorizer(min_df=2, sublinear_tf=True).fit_transform(texts).toarray()
    assert Terms.of(column, by_letters=False).matrix(column).toarray() == approx(expected, abs=1e-6)


def test_a_text_alone_gives_a_report_that_names_words_and_quotes_no_row():
    frame = reviews()
    report = mkreport.analyze(frame, target="y", models=["logistic", "tree"], repeats=1)
    results, text = report.results, visible_text(report.to_html())
    assert [feature.kind for feature in results.data.features] == ["text"]
    assert results.score("logistic", "roc_auc").value > 0.93
    assert "has the word “broken”" in text
    assert "has more words like “broken”" in text
    assert not any(review in results.model_dump_json() for review in frame.review)
    new = pd.DataFrame({"review": ["quite broken", "so lovely", None, "☃"]})
    assert report.predict(new)["predicted"].tolist()[:2] == ["yes", "no"]


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("who", "Dunne, Mrs. Olga Marie {word}"),
        ("where", "{n} {word} Hill Road, near the old mill"),
        ("address", "by the {word} mill at gate {n}"),
        ("contact", "olga.{word}.{n}@mail.example.com"),
        ("buyer", "Olga van der {word}"),
        ("Name of applicant", "olga marie dunne {word}"),
        ("sender", "Olga {word} <olga.dunne@example.com>"),
        ("to", "olga.{word}@example.com, jürgen.{word}@example.org"),
        ("ship_to", "Olga Dunne, {n} {word} Road, Little Snoring, West Sussex, UK"),
        ("location", "{n} {word} Bluff, Apt 4, San Luis Obispo, CA 93401, United States"),
        ("domicilio", "Calle mayor {word} {n}, piso segundo, Madrid"),
        ("住居", "東京都新宿区西新宿{n}丁目8番1号"),
        ("reached", "+44 20 7946 {n}"),
    ],
)
def test_names_and_addresses_are_never_text(name, cell):
    cells = [cell.format(n=1000 + n, word=WORDS[n].title()) for n in range(200)]
    assert name not in [column.name for column in read(numbers().assign(**{name: cells})).features]


def test_the_tree_names_a_few_of_many_levels():
    report = quick(shops(1500, 50)[0].rename(columns={"shop": "town"}), models=["tree"], repeats=1)
    question = next(
        n.question for n in report.results.pruning.pruned if n.question.column == "town"
    )
    means = shops(1500, 50)[0].groupby("shop").y.mean()
    low, high = ([means[level.label] for level in side] for side in question.examples)
    assert max(low) < min(high)
    assert f"is like “{question.examples[1][0].label}”" in visible_text(report.to_html())


def test_levels_that_may_not_be_named_give_a_sentence_without_names():
    text = visible_text(quick(shops(900, 90)[0], repeats=1).to_html())
    assert "between common values of shop, which are not named" in text
    assert "is unnamed" not in text.partition("Contents")[0]


def coded(effect, seed, count=12, rows=400):
    generator = np.random.default_rng(seed)
    frame, code = numbers(rows, seed), generator.integers(count, size=rows)
    return frame.assign(k=code + 100, y=frame.y + effect(generator, count)[code])


@pytest.mark.parametrize(("count", "rows"), [(12, 400), (300, 3000)])
def test_numbers_in_no_order_are_a_category(count, rows):
    tables = [coded(lambda g, n: g.normal(0, 2, n), seed, count, rows) for seed in range(8)]
    assert sum(planned(frame).record.categories == ("k",) for frame in tables) >= 6
    assert planned(tables[0], keep=["k"]).record.categories == ()


@pytest.mark.parametrize(
    "shape", [lambda x: 0 * x, lambda x: x, np.abs, lambda x: np.sin(4 * x), lambda x: x > 0]
)
def test_a_quantity_stays_a_number(shape):
    for seed in range(3):
        frame = coded(lambda g, n: 3.0 * shape(np.linspace(-1, 1, n)), seed)
        assert planned(frame).record.categories == ()


@pytest.mark.parametrize("seed", range(5))
def test_a_skewed_count_stays_a_number_beside_a_rare_class(seed):
    generator = np.random.default_rng(seed)
    pages = generator.lognormal(3, 1.1, 4000).astype(int)
    bought = generator.random(4000) < 0.04 * np.log1p(pages)
    frame = pd.DataFrame({"k": pages, "y": np.where(bought, "yes", "no")})
    assert planned(frame).record.categories == ()


def test_a_date_gives_its_age_unless_rows_are_in_time_order():
    frame, days = numbers(), np.random.default_rng(1).integers(0, 8000, 200)
    hired = (pd.Timestamp("2020-01-01") - pd.to_timedelta(days, "D")).strftime("%Y-%m-%d")
    frame = frame.assign(hired=hired, y=frame.y + 0.5 * days / 365.25)
    report = quick(frame)
    term = next(t for t in report.results.drivers.coefficients.terms if t.column == "hired (age)")
    assert term.values[0] == approx(0.5, abs=0.05)
    later = frame[:2].assign(a=0, b=0, c=0, region="north", hired=[hired.max(), "2048-01-07"])
    features = report.model.features_of(report.model.schema.read_frame(later))
    assert features["hired (age)"].values.tolist() == [0, 0]
    assert "hired (age)" not in [c.name for c in read(frame, time="hired").features]


def test_a_date_that_gives_the_answer_away_is_left_out():
    frame = classes(400)
    days = pd.date_range("2020-01-01", periods=400).strftime("%Y-%m-%d")
    plan = planned(frame.assign(ended=days.where(frame.y == "yes")))
    assert [(a.code, a.columns) for a in plan.record.actions] == [("leak_left_out", ("ended",))]


def test_a_useless_neighbour_takes_no_credit():
    generator = np.random.default_rng(0)
    income, age, noise, errors = generator.normal(size=(4, 800))
    spend = 0.85 * income + 0.53 * noise
    frame = pd.DataFrame({"income": income, "age": age, "spend": spend})
    ranked = quick(frame.assign(y=3 * income + 2 * age + errors)).results.drivers.shown
    assert [entry.columns for entry in ranked] == [("income",), ("age",), ("spend",)]


@pytest.mark.parametrize("make", [numbers, classes])
def test_the_blend_is_the_mean_of_its_members(make):
    found = contest(make(), models=["boosting", "kernel", "blend"], repeats=1)
    rows = FeatureRows.of_dataset(found.plan.dataset, found.plan.rounds[0][0].test)
    outcome = found.fits["blend"].rounds[0][0]
    blend, inputs = outcome.model, outcome.model.prepared(rows)
    method = "predict" if make is numbers else "predict_proba"
    parts = [getattr(part, method)(inputs) for part in blend.estimator_.parts_.values()]
    held_out = outcome.held_out.values if make is numbers else outcome.held_out.probabilities
    assert held_out == approx(np.mean(parts, axis=0))
    assert (
        blend.estimator_.parts_["boosting"] is found.fits["boosting"].rounds[0][0].model.estimator_
    )


def test_a_fold_s_own_errors_do_not_choose_its_members():
    """In time order, later targets can change nothing in the folds before them."""
    frame = numbers(300).assign(t=np.arange(300))
    changed = frame.assign(y=frame.y.mask(frame.t >= 250, 20 + 5 * np.sign(frame.c)))
    first, second = (contest(f, models=["blend"], time="t") for f in (frame, changed))
    assert np.array_equal(*(f.held_out("blend").scored[0].predicted for f in (first, second)))


def test_a_clearly_worse_model_does_not_tie_on_a_large_table():
    frame = numbers(6000)
    frame["y"] += 0.15 * frame.c**2
    comparison = contest(frame, models=["ols", "ridge", "lasso", "additive"]).comparison
    assert (comparison.recommended, comparison.tied) == ("additive", ())


def test_a_model_of_some_rows_counts_the_levels_that_it_has():
    """As under a budget of rows, or where censored rows weigh nothing."""
    plan = planned(shops(300, 100)[0])
    rows = np.arange(300)
    some = Training.of(plan.dataset, plan.validation, rows).take(rows[:100])
    encoder, matrix = some.prepare(Encoder("ensemble"))
    block = encoder.blocks_[[coding.name for coding in encoder.codings_].index("shop")]
    shop = pd.Series(some.features["shop"].values)
    assert matrix[:, block][:, -1] == approx(shop.map(shop.value_counts()).to_numpy())


def test_numbers_that_heap_up_in_the_middle_are_a_quantity():
    generator = np.random.default_rng(0)
    frame, lines = numbers(2000), generator.poisson(20, 2000)
    frame = frame.assign(k=lines, y=frame.y + generator.normal(0, 1, 60)[lines])
    assert planned(frame).record.categories == ()
    assert planned(frame.assign(k=generator.permutation(60)[lines])).record.categories == ("k",)


def test_weighted_boosting_gets_no_more_values_than_it_has_bins():
    generator = np.random.default_rng(0)
    matrix = np.column_stack([generator.lognormal(size=2000), generator.integers(9, size=2000)])
    coarse = coarsened(matrix, 255)
    kept = np.unique(coarse[:, 0])
    assert len(kept) == 255 and np.array_equal(coarse[:, 1], matrix[:, 1])
    assert np.array_equal(coarse[:, 0], kept[np.abs(matrix[:, :1] - kept).argmin(axis=1)])


@pytest.mark.parametrize(("constraint", "codes"), [({"K": 1}, ()), ({"a": 1}, ("k",)), ([1], ())])
def test_a_constrained_column_stays_a_number(constraint, codes):
    models = {"boosting": {"params": {"monotonic_cst": constraint}}}
    frame = coded(lambda g, n: g.normal(0, 2, n), 0)
    assert planned(frame, models=models).record.categories == codes


def test_neither_a_new_reading_nor_an_age_is_drift(tmp_path):
    frame, table = coded(lambda g, n: g.normal(0, 2, n), 0), tmp_path / "t.csv"
    days = np.random.default_rng(5).integers(1090, size=len(frame))

    def results(*options):
        frame.assign(hired=np.datetime64("2015-01-01") + days).to_csv(table, index=False)
        quickly = ["-m", "ols", "--repeats", 1, "-f", "json", "-o", tmp_path]
        cli(table, "-t", "y", "--history", *quickly, *options)
        return mkreport.load(tmp_path / "t.json").results

    results("--keep", "k")
    days[0] += 7 * 160  # the latest date moves on, and ages are now in years
    found = results("--accept")
    assert found.plan.categories == ("k",)
    assert {column.moved for column in found.stability.columns} == {False}


def test_a_reason_names_no_word_that_pushes_little():
    terms = Terms(False, ("box", "broken", "late", "lovely"), np.ones(4))
    loadings = np.array([[0.1], [1.0], [0.5], [-1.0]])
    coding = ScoreCoding("review", (), np.zeros((1, 1)), 1, terms, loadings)
    text = Column("review", np.array([0, 0]), ("lovely box, late and broken",), True)
    assert coding.telling_words(text, 0, np.array([1, -1])) == [["broken", "late"], ["lovely"]]


def test_rows_that_share_a_text_and_an_outcome_stay_together():
    generator, frame = np.random.default_rng(1), numbers(500)
    item = generator.permutation(np.append(np.arange(300), generator.integers(300, size=200)))
    frame["about"] = np.array(phrases(generator, 300))[item]
    assert planned(frame).validation.groups is None
    plan = planned(frame.assign(y=frame.y + generator.normal(0, 4, 300)[item]))
    assert all(set(item[s.train]).isdisjoint(item[s.test]) for s in plan.rounds[0])
    assert [column.name for column in plan.dataset.features if column.is_text] == ["about"]


def test_a_text_gives_no_line_of_frequencies_away():
    generator = np.random.default_rng(1)
    frame = classes().assign(about=phrases(generator, 200), n=generator.integers(1, 9, 200))
    assert "about" not in [column.name for column in read(frame, frequency="n").features]
