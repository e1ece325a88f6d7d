"""What the sections say where the results leave them a choice."""

import json
import re
from functools import cache

import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier

import mkreport
from mkreport.metrics import METRICS
from mkreport.render.environment import FORMULAS, TREE_FORMULAS
from mkreport.render.vocabulary import Vocabulary
from mkreport.sections.changes.history import changes_since
from mkreport.sections.comparison.view import ScoreTable
from mkreport.sections.data.record import FewRows, RareClasses
from mkreport.sections.fit.view import SegmentView
from tests.prose import assert_well_formed, without_drawings
from tests.support import classes, numbers, quick, restyled, visible_text


@cache
def logistic():
    return quick(classes(), repeats=1).results


def said(results, section, **changes):
    style = results.style.model_copy(update={"sections": (section,)})
    report = mkreport.Report(results.model_copy(update={"style": style, **changes}))
    text = visible_text(without_drawings(report))
    assert_well_formed(text)
    return text


def test_the_usual_threshold_is_set_against_a_lower_one():
    counts = {row.threshold: row for row in logistic().fit.thresholds}
    more = counts[0.3].found - counts[0.5].found
    text = said(logistic(), "fit")
    assert (
        f"Lowering the threshold from 50% to 30% would find {more} more of the rows where" in text
    )
    assert "The one in use is shaded." in text


def test_an_estimator_with_a_rule_of_its_own_is_not_said_to_use_a_half():
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.2)
    text = said(quick(classes(), models={"wary": model}, repeats=1).results, "fit")
    assert "“wary” chooses its labels by a rule of its own" in text
    assert "from 50%" not in text and "is shaded" not in text


@pytest.mark.parametrize(
    ("threshold", "expected"),
    [(1 / 6, "from 16.7% to 10%"), (0.04, "flags a row from a probability of 4%.")],
)
def test_the_threshold_that_is_stated_is_the_models(threshold, expected):
    models = logistic().models
    models = {**models, "logistic": models["logistic"].model_copy(update={"threshold": threshold})}
    text = said(logistic(), "fit", models=models)
    assert expected in text and "The one in use is shaded." in text


def test_a_failure_to_measure_importance_is_said():
    failure = {"importance": None, "importance_failure": "ValueError: <no such row>"}
    text = said(logistic(), "drivers", drivers=logistic().drivers.model_copy(update=failure))
    assert "importance of each column to logistic regression could not be measured" in text
    assert "ValueError: <no such row>" in text


def test_the_grown_and_the_pruned_tree_each_get_their_own_count_on_the_holdout():
    results = quick(classes(), models=["tree"], holdout=0.25, repeats=1).results
    right = round(50 * results.score("tree", "accuracy").value)
    text = said(
        results, "tree", pruning=results.pruning.model_copy(update={"grown_test_score": 0.1})
    )
    assert f"the grown tree gets 5 right and the pruned tree {right}." in text


def test_the_best_score_of_each_column_is_the_one_in_bold():
    html = mkreport.Report(logistic()).to_html()
    table = ScoreTable("cv", logistic(), Vocabulary(logistic()))
    for metric in ("roc_auc", "brier"):
        scores = table.columns[metric]
        assert [key for key in scores if scores[key].value == table.best[metric]] == ["logistic"]
        assert f'<td class="best">{scores["logistic"].value}<small>' in html
        assert f'<td class="best">{scores["baseline"].value}<small>' not in html


def test_page_one_gives_the_earlier_score_first():
    earlier, now = quick(classes(noise=3), repeats=1).results, logistic()
    before, after = (
        Vocabulary(now).stated("brier", r.score("logistic", "brier").value) for r in (earlier, now)
    )
    text = said(now, "summary", changes=changes_since(earlier, now, []))
    assert re.search(rf"the score is better \(Brier score {before} on [^,]+, now {after}\)", text)


def test_page_one_names_the_warnings_that_it_has_no_room_for():
    few = FewRows(rows=80, features=5, relative_to_features=False)
    warnings = (
        *(few.model_copy(update={"rows": n}) for n in range(4)),
        RareClasses(classes=("yes",), counts=(3,)),
    )
    text = said(logistic(), "summary", findings=warnings)
    assert "Further warnings concern rare classes." in text


def order_of(report):
    html = without_drawings(report)
    return re.findall(r'<(?:section|h2 class="part") id="([\w-]+)"', html)


def test_what_can_be_acted_on_comes_first_and_a_tree_that_lost_is_in_the_appendix():
    options = {"models": ["ols", "tree"], "repeats": 1, "pruning": {"folds": 3}}
    front = ["summary", "drivers", "fit", "data"]
    back = ["appendix", "comparison", "details", "tree", "metrics", "method"]
    lost = quick(numbers(), **options)
    assert order_of(lost) == [*front, *back]
    steps = numbers().assign(y=lambda frame: 9.0 * (frame.a > 0) + frame.y / 99)
    back.insert(1, back.pop(back.index("tree")))
    assert order_of(quick(steps, **options)) == [*front, *back]
    asked = restyled(lost, sections=("tree", "fit", "method"))
    assert order_of(asked) == ["tree", "fit", "appendix", "method"]


def test_of_hundreds_of_features_the_first_are_named_and_the_table_has_all():
    results = logistic()
    first = results.data.features[0]
    extra = tuple(first.model_copy(update={"name": f"x{n}"}) for n in range(300))
    columns = (*(feature.name for feature in extra), *results.data.columns)
    update = {"features": extra + results.data.features, "columns": columns}
    data = results.data.model_copy(update=update)
    text = said(results, "data", data=data)
    assert f"x28 and {len(data.features) - 29} more columns" in text and "x299" not in text
    table = mkreport.Report(results.model_copy(update={"data": data})).tables["columns"]
    assert list(table["name"]) == [feature.name for feature in data.features]


def test_every_formula_is_typeset_ahead_of_time():
    """If this fails, run `make formulas`."""
    wanted = {metric.formula for metric in METRICS.values()} | set(TREE_FORMULAS.values())
    drawings = json.loads(FORMULAS.read_bytes())
    assert set(drawings) == wanted and all('<path d="M' in svg for svg in drawings.values())


@pytest.mark.parametrize(("p_value", "is_explained"), [(0.03, True), (0.3, False)])
def test_a_segments_small_p_value_that_marks_no_group_is_explained(p_value, is_explained):
    results = quick(numbers(), segments=["region"], repeats=1).results
    (segment,) = results.segments
    groups = tuple(group.model_copy(update={"p_value": p_value}) for group in segment.groups)
    altered = (segment.model_copy(update={"groups": groups}),)
    report = mkreport.Report(results.model_copy(update={"segments": altered}))
    text = visible_text(without_drawings(report))
    assert "No group by region does clearly worse" in text
    assert ("only for a large gap with a p-value under 0.01." in text) == is_explained


def test_a_segment_of_a_few_rows_gets_no_interval():
    frame = numbers()
    frame.loc[:1, "region"] = "east"
    page = visible_text(quick(frame, segments=["region"], repeats=1).to_html())
    assert "a rare value 2 too few rows too few rows" in page
    results = quick(frame, segments=["region"], repeats=1, show_rows=True).results
    segment = SegmentView(results.segments[0], results, Vocabulary(results))
    groups = results.segments[0].groups
    has_interval = {g.rows > 2: segment.scores(g)[0].interval is not None for g in groups}
    assert has_interval == {True: True, False: False}


def test_the_rows_needed_to_split_allow_for_two_leaves():
    results = quick(numbers(), models=["tree"], repeats=1).results
    pruning = results.pruning.model_copy(update={"min_samples_leaf": 21})
    assert "A node needs 42 rows to be split" in said(results, "tree", pruning=pruning)


def test_a_small_error_beside_wide_intervals_is_not_printed_as_none():
    results = quick(numbers().assign(y=lambda f: 1e4 * f.y), repeats=1).results
    assert Vocabulary(results).score("mse", 38_316) == "38,000"
