import numpy as np
import pytest

from mkreport import MkreportError
from mkreport.models.encoder import Encoder
from mkreport.models.features import FeatureRows
from tests.reading.test_odd_cells import said
from tests.support import classes, numbers, read

ROWS = np.arange(200)
SHUFFLED = np.random.default_rng(0).permutation(200)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", ROWS + 1, "row_counter"),
        ("n", SHUFFLED, "row_counter"),
        ("customer_id", SHUFFLED * 977 % 1009, "identifier"),
        ("code", [f"K{n}" for n in ROWS], "identifier"),
        ("ticket", [f"{n * 7}" if n % 4 else f"PC {n}" for n in ROWS], "identifier"),
        ("remark", [f"the customer number {n} rang twice" for n in ROWS], None),
        ("same", "x", "constant"),
        ("nearly", np.where(ROWS % 2, 0.3, 0.1 + 0.2), "constant"),
        ("blank", np.nan, "empty"),
        ("when", [f"2024-01-{n % 28 + 1:02}" for n in ROWS], "date"),
        ("weight", SHUFFLED * 1.37, None),
        ("income", SHUFFLED * 977, None),
        ("air_quality_index", SHUFFLED % 90, None),
        ("NO", SHUFFLED % 90, None),
        ("order_no", SHUFFLED % 90, "identifier"),
        ("order_date", 45_000 + SHUFFLED % 90, "date"),
        ("spend_to_date", 45_000 + SHUFFLED * 7.5, None),
        ("grid", SHUFFLED % 50, None),
        ("CLIENTNUM", 700_000_000 + SHUFFLED * 9_973, "identifier"),
        ("AccountNumber", 4_000 + SHUFFLED * 31, "identifier"),
        ("zip", 10_000 + SHUFFLED * 401, "identifier"),
        ("revenue", 700_000_000 + SHUFFLED * 9_973, None),
        ("number_of_clients", 4_000 + SHUFFLED * 31, None),
        ("year", 1824 + ROWS, None),
        ("Jahr", 1824 + SHUFFLED, None),
        ("id", 1824 + ROWS, "row_counter"),
        ("n", [*ROWS[:-1].astype(str), "new"], "row_counter"),
        (
            "address",
            [f"{n % 70} Road{'abcdefghij'[n % 10]}{'x' * (n % 9)}" for n in ROWS],
            "identifier",
        ),
    ],
)
def test_what_is_set_aside(name, values, reason):
    summary = read(numbers().assign(**{name: values})).summary
    assert [(c.name, c.reason) for c in summary.set_aside] == [(name, reason)] * bool(reason)
    assert (name in [feature.name for feature in summary.features]) == (reason is None)


def test_a_flag_or_a_kind_overrides_that():
    frame = numbers().assign(n=ROWS, level=ROWS % 3)
    assert [c.name for c in read(frame, features=["N", "a"]).features] == ["n", "a"]
    kinds = {"n": {"kind": "number"}, "level": {"kind": "category"}}
    found = {f.name: f.kind for f in read(frame, columns=kinds).summary.features}
    assert (found["n"], found["level"]) == ("number", "category")


@pytest.mark.parametrize(
    ("values", "task"),
    [
        (ROWS % 2, "classification"),
        (ROWS % 2 == 0, "classification"),
        (ROWS % 7 + 1, "classification"),
        (ROWS % 19, "regression"),
        (SHUFFLED * 1000, "regression"),
        (ROWS % 4 / 2, "regression"),
    ],
)
def test_the_task_is_inferred(values, task):
    assert read(numbers().assign(y=values)).task.name == task


@pytest.mark.parametrize(
    ("labels", "positive"),
    [((1, 0), "1"), (("Yes", "No"), "Yes"), ((True, False), "True"), (("stay", "go"), "go")],
)
def test_the_positive_class_is_the_affirmative_or_else_the_rarer(labels, positive):
    assert read(classes(labels=labels, cuts=(23,))).summary.positive == positive


def test_only_rows_without_a_target_are_dropped():
    frame = numbers().assign(
        y=lambda f: f.y.mask(ROWS < 7), a=lambda f: f.a.mask(ROWS > 189, np.inf)
    )
    summary = read(frame).summary
    assert (summary.rows_read, summary.rows_used, summary.dropped.no_target) == (200, 193, 7)
    assert summary.features[0].missing == 10
    assert read(frame, drop_incomplete=True).summary.dropped.incomplete == 10


def test_na_matches_a_number_however_it_is_written():
    frame = numbers().assign(a=["-200,0", "-200", "1,5", "2,5"] * 50)
    assert read(frame, na=[-200]).summary.features[0].missing == 100


@pytest.mark.parametrize(
    ("form", "unit"),
    [("${:,.2f}", "$"), ("{} kg", "kg"), ("{}%", "%"), ("USD {}", "USD"), ("R$ {}", "R$")],
)
def test_one_unit_on_every_value_is_read_as_the_columns_unit(form, unit):
    dataset = read(numbers().assign(a=[form.format(n * 37.5) for n in ROWS]))
    assert np.array_equal(dataset.features[0].values, ROWS * 37.5)
    assert dataset.summary.labels["a"].unit == unit


def test_postcodes_keep_their_zeros():
    assert read(numbers().assign(a=["01234", "90210"] * 100)).features[0].levels == (
        "01234",
        "90210",
    )


def test_no_level_is_pooled():
    dataset = read(numbers(1000).assign(a=[f"k{n % 90}" for n in range(1000)]))
    coding = Encoder("tree").fit(FeatureRows.of_dataset(dataset, np.arange(1000))).codings_[0]
    assert (len(coding.levels), coding.levels[-1].kind) == (90, "value")
    assert (coding.encode(dataset.features[0]).sum(axis=1) == 1).all()


@pytest.mark.parametrize("negative", ["({:,.2f})", "{:,.2f}-", "−{:,.2f}", "–{:,.2f}"])
@pytest.mark.parametrize("sign", ["", "$"])
def test_negatives_as_accounts_write_them(negative, sign):
    values = (ROWS - 150) * 37.25
    forms = [(negative if value < 0 else "{:,.2f}").replace("{", sign + "{") for value in values]
    texts = [form.format(abs(value)) for form, value in zip(forms, values, strict=True)]
    assert np.array_equal(read(numbers().assign(a=texts)).features[0].values, values)


def test_measurements_in_an_unknown_form_are_not_taken_for_ids():
    texts = [f"{n / 8}" if n % 4 == 0 else f"±{n / 8}" for n in ROWS]
    with pytest.raises(MkreportError, match=r"'a', row 2, holds '±0\.125'"):
        read(numbers().assign(a=texts), features=["a"])


@pytest.mark.parametrize("form", ["Ft {:.2f}", "±{:.1f}"])
def test_nor_are_numbers_with_an_unknown_sign_on_every_value(form):
    with pytest.raises(MkreportError, match=r"'a', row 1, holds .* not a number"):
        read(numbers().assign(a=[form.format(n * 1.3) for n in ROWS]), features=["a"])


@pytest.mark.parametrize(
    ("form", "unit"), [("{}g", "g"), ("{}GB", "GB"), ("kr {}", "kr"), ("₪{}", "₪"), ("{}K", "K")]
)
def test_whole_numbers_with_a_unit_are_numbers(form, unit):
    amounts = np.arange(60) % 19 * 10
    dataset = read(numbers(60).assign(y=[form.format(amount) for amount in amounts]))
    assert np.array_equal(dataset.target, amounts)
    assert dataset.summary.labels["y"].unit == unit


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize(
    "ids",
    [10**18 + np.arange(20), np.arange(20) - 10**18, [f"1.{n}" for n in range(1, 21)]],
    ids=["long", "negative", "versions"],
)
def test_labels_that_round_to_one_number_stay_apart(ids, saved):
    frame = numbers(60).assign(customer=np.repeat(ids, 3))
    frame.to_csv("t.csv", index=False)
    assert len(read("t.csv" if saved else frame, group="customer").group.levels) == 20


def test_an_id_with_few_values_is_a_category():
    frame = numbers(60).assign(store_id=np.arange(60) % 12, paid=np.arange(60) % 12)
    kinds = {feature.name: feature.kind for feature in read(frame).summary.features}
    assert (kinds["store_id"], kinds["paid"]) == ("category", "number")


@pytest.mark.parametrize("column", ["region", "y", "floor"])
def test_a_slip_in_an_order_is_named_and_a_level_that_is_merely_absent_is_not(column):
    frame = classes(120, labels=("north", "south", "west"), cuts=(19.5, 21.5))
    frame["floor"] = frame["region"]

    def told(*order):
        return said(frame, columns={column: {"order": order}}, exclude=["floor"])

    assert told("West", "Suoth", "north") == [
        f"the order of {column!r} names 'Suoth', which no usable row holds. Did you mean 'south'?"
    ]
    assert told("West", "east", "south", "north") == told("west") == []


def test_an_order_names_numbers_by_their_value():
    frame = numbers(120).assign(stars=np.resize([1.0, 2.0, 3.0], 120))
    assert said(frame, columns={"stars": {"order": [3, 2.0]}}) == []
    (message,) = said(frame, columns={"stars": {"order": [3, 2, 7]}})
    assert message.endswith("names '7', which no usable row holds. Choose from '1'.")
