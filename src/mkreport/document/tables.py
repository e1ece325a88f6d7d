"""The report's tables as lines of unrounded numbers, for `report.tables` and `-f figures`."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

from mkreport.record import Level, Record
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.tree.rules import branches

Line = dict[str, Any]
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")


def tables_of(results: Results) -> dict[str, list[Line]]:
    """By name, those that this report has."""
    words, fit, drivers = Vocabulary(results), results.fit, results.drivers

    def lines(records: Iterable[Record | None], **keys: Any) -> list[Line]:
        return [_line({**keys, **dict(record)}, words) for record in records if record]

    def part(owner: object, name: str) -> Any:
        """Empty for a kind of target that has no such part."""
        return getattr(owner, name, None) or ()

    ranking, names, pruning = results.comparison.deciding, results.data.classes, results.pruning
    tree = pruning and branches(pruning, pruning.pruned, words, len(pruning.pruned))
    effects = drivers.effects if drivers else ()
    base_rate = drivers.tariff.base_rate if drivers and drivers.tariff else None
    new = {
        "new-list": lines([results.prediction]),
        "new-list-moved": lines(part(results.prediction, "moved")),
    }
    if results.is_list_alone:
        return {name: _filled(found) for name, found in new.items() if found}
    tables = {
        **new,
        "since-saved": lines(part(results.saved, "scores")),
        "scores": [
            {"model": model, "stage": stage, "metric": metric, **dict(score)}
            for model, stages in results.scores.items()
            for stage, scores in stages.items()
            for metric, score in scores.items()
        ],
        "behind-the-best": [
            {"model": model, "best": ranking.best, "metric": ranking.metric, **dict(behind)}
            for model, behind in ranking.shortfalls.items()
        ],
        "review": [{"test": area, "outcome": o} for area, o in results.judgements.review.items()],
        "decision": lines([results.decision]),
        "decision-curve": lines(part(results.decision, "curve")),
        "gains-by-tenth": [{"tenth": n, **line} for n, line in enumerate(lines(fit.gains), 1)],
        "through-time": lines(part(results.series, "points")),
        "risk-curves": [
            {"group": number, "time": time, "risk": risk}
            for number, group in enumerate(part(results.follow_up, "groups"), 1)
            for time, risk in zip(part(results.follow_up, "times"), group.risks, strict=False)
        ],
        "score-bands": lines(fit.bands),
        "confusion": [
            {"actual": actual, "predicted": predicted, "rows": rows}
            for actual, counts in zip(names, part(fit, "confusion"), strict=False)
            for predicted, rows in zip(names, counts, strict=True)
        ],
        "classes": lines(fit.classes),
        "thresholds": lines(part(fit, "thresholds")),
        "calibration": lines(part(fit.calibration, "bins")),
        "rates-by-tenth": lines(part(fit, "deciles")),
        "rates-by-level": lines(part(fit, "levels")),
        "segments": [x for s in results.segments for x in lines(s.groups, column=s.column)],
        "protected-groups": [x for f in results.fairness for x in lines(f.groups, column=f.column)],
        "stability": [
            line
            for each in part(results.stability, "comparisons")
            for line in lines(each.compared, between=each.between)
        ],
        "changes": lines(part(results.changes, "scores")),
        "importance": lines(part(part(drivers, "importance"), "columns")),
        "effects": [x for e in effects for x in lines(e.points, column=e.column, of=e.outcome)],
        "observed-by-driver": [
            x for e in effects for x in lines(e.groups, column=e.column, of=e.outcome)
        ],
        "coefficients": [
            _line({**dict(term), "of": output, "value": value}, words)
            for term in part(part(drivers, "coefficients"), "terms")
            for output, value in zip(
                names if len(term.values) > 1 else [None], term.values, strict=False
            )
        ],
        "relativities": lines([base_rate], column="(base rate)", level=None)
        + lines(part(drivers, "relativities")),
        "columns": [
            _line(dict(feature), words)
            | dict(zip(("lower_quartile", "median", "upper_quartile"), quartiles, strict=True))
            for feature in results.data.features
            for quartiles in [feature.quartiles or (None, None, None)]
        ],
        "columns-set-aside": lines(results.data.set_aside),
        "pruning": lines(part(pruning, "path")),
        "tree-rules": [
            {"rule": " and ".join(f"{c.column} {c.text}" for c in end.rule)}
            | end.node.model_dump(exclude={"question"})
            for end in (tree.ends if tree else ())
        ],
        "models": [
            {"model": key, "kind": model.kind, "estimator": model.estimator}
            | {"settings": ", ".join(f"{name}={value}" for name, value in model.settings.items())}
            for key, model in results.models.items()
        ],
        "checks": lines(results.checks),
    }
    return {name: _filled(found) for name, found in tables.items() if found}


def _line(fields: Line, words: Vocabulary, prefix: str = "") -> Line:
    """A record within a record gives columns such as `rate`, `rate_low` and `rate_high`."""
    line: Line = {}
    for key, value in fields.items():
        name = prefix if prefix and key == "value" else f"{prefix}_{key}".lstrip("_")
        if isinstance(value, Level):
            line[name] = value.label or words.level(value, fields.get("column") or "")
        elif isinstance(value, Record | dict):
            line |= _line(dict(value), words, name)
        elif not isinstance(value, tuple):
            line[name] = value
    return line


def _filled(lines: list[Line]) -> list[Line]:
    """With the same columns in every line, and none that is empty throughout."""
    names = dict.fromkeys(name for line in lines for name in line)
    kept = [name for name in names if any(line.get(name) is not None for line in lines)]
    return [{name: line.get(name) for name in kept} for line in lines]


def _cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula is led by an apostrophe."""
    if isinstance(value, float):
        return float(f"{value:.14g}")  # or a sum of weights reads 414.99999999999994
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def as_csv(lines: list[Line]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
        map(_cell, cells) for cells in (lines[0], *(line.values() for line in lines))
    )
    return text.getvalue().encode("utf-8-sig")
