"""Checks on the table itself. A rule returns its findings, or None where it does not apply."""

from mkreport.results.report import Results
from mkreport.sections.checks import check
from mkreport.sections.data.record import (
    CONTINUOUS_VALUES,
    DuplicateRows,
    FewRows,
    FrequentExtreme,
    GroupsIgnored,
    Imbalance,
    MissingValueCode,
    OrderedTarget,
    PositiveClassGuessed,
    RareClasses,
    RowsInBothTables,
    TimeOrderIgnored,
)
from mkreport.sections.drivers.record import CollinearFeatures
from mkreport.sections.follow_up.record import FewEvents, UnevenCensoring
from mkreport.sections.summary.ranking import is_imbalanced

FEWEST_ROWS = 100
FEWEST_ROWS_PER_FEATURE = 5
RARE_CLASS_ROWS = 20
REPEATED_ID_SHARE = 1 / 3
ALIKE_WITHIN_ID, SAME_WITHIN_ID = 0.5, 0.9
CODE_SHARE = 0.01
# Distances are in widths of the middle 90% of the column's other values.
CODE_DISTANCE = 1.0
NEGATIVE_CODE_DISTANCE = 0.1
ZERO_DISTANCE = 0.4
# Among few values, such as the steps of a scale, only a far larger distance marks a code.
FEW_VALUES_DISTANCE = 3.0
FEWEST_EVENTS_PER_PARAMETER = 10
COLLINEAR_INFLATION = 10


@check(220)
def few_rows(results: Results) -> list[FewRows]:
    protocol, features = results.protocol, len(results.data.features)
    rows = protocol.training_rows if protocol.folds else protocol.test_rows
    if results.data.weight:
        rows = round(rows * (results.data.effective_rows or 0) / results.data.rows_used)
    if rows >= max(FEWEST_ROWS, FEWEST_ROWS_PER_FEATURE * features):
        return []
    return [FewRows(rows=rows, features=features, relative_to_features=rows >= FEWEST_ROWS)]


@check(230)
def imbalance(results: Results) -> list[Imbalance] | None:
    data = results.data
    if not results.has_labels(results.examined):
        return None
    share, label = max(zip(data.shares, data.classes, strict=True))
    return [Imbalance(majority=label, share=share)] if is_imbalanced(results) else []


@check(240)
def rare_classes(results: Results) -> list[RareClasses] | None:
    data = results.data
    pairs = zip(data.class_counts, data.classes, strict=True)
    rare = sorted(pair for pair in pairs if 0 < pair[0] < RARE_CLASS_ROWS)
    if not rare:
        return []
    counts, classes = zip(*rare, strict=True)
    return [RareClasses(classes=classes, counts=counts)]


@check(310, as_note="page_one")
def ordered_target(results: Results) -> list[OrderedTarget] | None:
    classes = results.data.classes
    if not results.data.task_inferred or not all(c.removeprefix("-").isdecimal() for c in classes):
        return []
    return [OrderedTarget(lowest=min(classes, key=int), highest=max(classes, key=int))]


@check(250)
def duplicate_rows(results: Results) -> list[DuplicateRows] | None:
    if results.plan.split != "random" or not results.protocol.folds:
        return None
    duplicates = results.profile.duplicates
    second = results.data.holdout_table
    rows = results.data.rows_used - (second.rows_used if second else 0)
    if not duplicates.are_copies(rows):
        return []
    return [DuplicateRows(rows=duplicates.rows, share=duplicates.rows / rows)]


@check(110)
def rows_in_both_tables(results: Results) -> list[RowsInBothTables] | None:
    second = results.data.holdout_table
    if second is None or results.protocol.test_rows < second.rows_used:
        return None  # with the latter, the plan has left them out
    rows = second.rows_used
    if not second.shares_rows(results.data.rows_used):
        return []
    return [RowsInBothTables(rows=second.rows_in_both, share=second.rows_in_both / rows)]


@check(290, as_note="page_one")
def positive_class_guessed(results: Results) -> list[PositiveClassGuessed] | None:
    """A reader can tell whether a class with a name is the right one, but not one with a code."""
    data = results.data
    assert data.positive is not None
    if not (data.positive_guessed and all(c.lstrip("-").isdecimal() for c in data.classes)):
        return []
    index = data.classes.index(data.positive)
    share = data.shares[index]
    other = data.classes[1 - index]
    return [PositiveClassGuessed(positive=data.positive, other=other, share=share)]


@check(130, as_note="page_one")
def groups_ignored(results: Results) -> list[GroupsIgnored] | None:
    if results.plan.split != "random" or not results.protocol.folds:
        return None
    most = (1 - REPEATED_ID_SHARE) * results.data.rows_used
    ids = [i for i in results.profile.repeated_ids if i.distinct <= most]
    worst = max(ids, key=lambda repeated: repeated.likeness, default=None)
    if worst is None or worst.likeness < ALIKE_WITHIN_ID:
        return []
    return [
        GroupsIgnored(
            severity="warning" if worst.likeness >= SAME_WITHIN_ID else "note",
            column=worst.column,
            groups=worst.distinct,
            likeness=worst.likeness,
        )
    ]


@check(300, as_note="page_one")
def time_order_ignored(results: Results) -> list[TimeOrderIgnored] | None:
    if not results.protocol.folds:
        return None
    dates = results.profile.date_columns
    if dates and results.protocol.scheme != "time":
        return [TimeOrderIgnored(columns=dates)]
    return []


@check(70, as_note="page_one_if_calm")
def missing_value_code(results: Results) -> list[MissingValueCode] | None:
    if results.profile.target is None and all(f.kind != "number" for f in results.data.features):
        return None

    def stands_apart(extreme: FrequentExtreme) -> bool:
        share = extreme.rows / results.data.rows_used
        is_continuous = extreme.other_values >= CONTINUOUS_VALUES
        if extreme.value == 0:
            # Zeros in most rows mean "none", as with the area of a pool.
            is_spike = is_continuous and extreme.is_lowest and CODE_SHARE <= share < 0.5
            return is_spike and extreme.distance >= ZERO_DISTANCE
        least = NEGATIVE_CODE_DISTANCE if extreme.only_negative else CODE_DISTANCE
        least = least if is_continuous else FEW_VALUES_DISTANCE
        return share >= CODE_SHARE and extreme.distance >= least

    extremes = results.profile.frequent_extremes
    suspects = [e for e in extremes if stands_apart(e) and e.column not in results.plan.kept]
    findings = []
    for value in dict.fromkeys(extreme.value for extreme in suspects):
        holders = [extreme for extreme in suspects if extreme.value == value]
        findings.append(
            MissingValueCode(
                severity="warning" if value else "note",
                value=value,
                columns=tuple(extreme.column for extreme in holders),
                most_rows=max(extreme.rows for extreme in holders),
            )
        )
    return findings


@check(360, section="drivers")
def collinear_features(results: Results) -> list[CollinearFeatures] | None:
    coefficients = results.drivers.coefficients if results.drivers else None
    if coefficients is None or len(coefficients.inflation) < 2:
        return None
    inflation = coefficients.inflation
    # The lagged columns of a series overlap by design.
    lagged = {f.name for f in results.data.features if f.derived_from == results.data.target}
    columns = [n for n in inflation if inflation[n] >= COLLINEAR_INFLATION and n not in lagged]
    if not columns:
        return []
    columns.sort(key=lambda name: -inflation[name])
    return [CollinearFeatures(columns=tuple(columns), highest_inflation=inflation[columns[0]])]


@check(65, section="follow_up")
def uneven_censoring(results: Results) -> list[UnevenCensoring] | None:
    curves = results.follow_up
    if curves is None or not results.data.features:
        return None
    return [UnevenCensoring(column=curves.censored_by)] if curves.censored_by else []


@check(225, section="follow_up")
def few_events(results: Results) -> list[FewEvents] | None:
    events = results.follow_up.events_per_parameter if results.follow_up else None
    if events is None:
        return None
    return [FewEvents(events_per_parameter=events)] if events < FEWEST_EVENTS_PER_PARAMETER else []
