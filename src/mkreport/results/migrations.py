"""Bring stored results up to the current format, one format at a time.

A step works on plain JSON, and on facts of its own day: it must not follow later changes.
"""

from collections.abc import Callable
from typing import Any

from mkreport.results.report import FORMAT

Stored = dict[str, Any]


def _to_format_2(stored: Stored, written_in: int) -> None:
    """Format 1 flagged from 0.5, except that a user's estimator gave its own labels.

    It summed up supplied probabilities by the class that they predict, so that summary is renamed:
    it is not one of the column's values.
    """
    if len(stored["data"]["classes"]) != 2:
        return
    for key, model in stored["models"].items():
        stages = stored["scores"].get(key, {}).values()
        has_probabilities = any(scores["brier"]["value"] is not None for scores in stages)
        if has_probabilities and model["kind"] != "estimator":
            model["threshold"] = 0.5
        if has_probabilities and model["kind"] == "supplied":
            summaries = stored["profile"]["distributions"]
            column = key if key in summaries else key.removesuffix("_supplied")
            if column in summaries:
                summaries[f"{column} (predicted class)"] = summaries.pop(column)


def _to_format_3(stored: Stored, written_in: int) -> None:
    """Earlier formats left the verdict to be worked out when rendering."""
    splits = {"grouped": "groups", "time": "time"}
    stored["plan"] = {"split": splits.get(stored["protocol"]["scheme"], "random")}
    judged = _FormerVerdict(stored, written_in)
    stored["verdict"], stored["judgements"] = judged.verdict(), judged.judgements()
    _fill_in(stored)
    # They always held what `show_rows` now asks for.
    stored.setdefault("style", {})["show_rows"] = True
    _name_cases(stored["data"])


def _name_cases(data: Stored) -> None:
    """Their headlines spoke of “yes” cases."""
    if (label := data["positive"]) is not None:
        target = (data["labels"].get(data["target"]) or {}).get("label") or data["target"]
        is_code = label.lstrip("-").isdecimal() and len(target) <= 20
        data["cases"] = f"“{target} = {label}” cases" if is_code else f"“{label}” cases"


def _fill_in(stored: Stored) -> None:
    """What format 1 did not say, as later releases understood it."""
    drivers, changes = stored["drivers"] or {}, stored.get("changes") or {}
    for column in (drivers.get("importance") or {}).get("columns", ()):
        if column.get("steady") is None:
            column["steady"] = column["low"] > 0
    if (coefficients := drivers.get("coefficients")) and coefficients.get("penalised") is None:
        coefficients["penalised"] = stored["models"][coefficients["model"]]["kind"] != "ols"
    for extreme in stored["profile"]["frequent_extremes"]:
        if extreme.get("other_values") is None:
            extreme["other_values"] = 20  # the fewest that it looked at
    if changes.get("recommended_before") and not changes.get("recommended_before_kind"):
        changes["recommended_before_kind"] = changes["recommended_before"]


class _FormerVerdict:
    """The verdict by the rules and thresholds of the release that wrote the file."""

    def __init__(self, stored: Stored, written_in: int) -> None:
        self._stored, self._is_first = stored, written_in == 1
        self._model, self._comparison = stored["examined"], stored["comparison"]
        self._stage = "test" if "test" in stored["scores"]["baseline"] else "cv"
        counts = stored["data"]["class_counts"]
        self._is_imbalanced = bool(counts) and max(counts) >= 0.85 * sum(counts)
        self._misread = [
            finding["model"]
            for code in ("score_reversed", "probability_of_predicted_class")
            for finding in self._found(code)
        ]

    def verdict(self) -> Stored:
        target, protocol = self._stored["data"]["target"], self._stored["protocol"]
        used, codes = self._comparison.get("used"), self._found("missing_value_code")
        gains = used["beats_baseline"] if used else self._comparison["recommended"] != "baseline"
        shuffles = protocol["folds"] and protocol["scheme"] in ("shuffled", "stratified")
        cases = {
            "leak": self._found("suspected_leakage"),
            "distorted": any(target in f["columns"] for f in codes if f["value"] or self._is_first),
            "misread": self._model in self._misread,
            "no_gain": not gains,
            "no_better_than_last_value": self._found("no_better_than_last_value"),
            "related_rows": self._found("related_neighbours") and shuffles,
            "unconfirmed": any(not f["beats_baseline"] for f in self._found("holdout_disagrees")),
            "poor": self._is_poor(),
        }
        case = next((case for case, holds in cases.items() if holds), "use")
        if case in ("use", "poor", "no_gain"):
            return {"outcome": case, "model": self._model}
        return {"outcome": "withheld", "model": self._model, "reason": case}

    def judgements(self) -> Stored:
        ranking = self._comparison.get("by_ranking") or self._comparison
        behind = {key: found["value"] for key, found in ranking["shortfalls"].items()}
        best = self._score(ranking["best"], ranking["metric"], ranking["stage"])["value"]
        errors = ("mse", "rmse", "mae", "medae", "mape", "mape_centered", "log_loss", "brier")
        error = best if ranking["metric"] in errors else 1 - best
        allowed = max(0.1 * min(behind.get("baseline", 0), error), behind.get(self._model, 0))
        tied = {ranking["best"], *ranking["tied"]} - {"baseline", self._model}
        contending = [key for key in self._stored["scores"] if key in tied]
        r2 = self._score(self._model, "r2")
        return {
            "explained": self._explained(r2["value"]) if r2 else None,
            "explained_is_vague": (r2.get("high") or 0) - (r2.get("low") or 0) > 0.5,
            "close": [key for key in contending if behind.get(key, 0) <= allowed],
            "uncertain": [key for key in contending if behind.get(key, 0) > allowed],
            "misread": self._misread,
            "is_imbalanced": self._is_imbalanced,
            "by_ranking": self._is_judged_by_ranking(),
            "calibration": self._calibration(),
        }

    def _found(self, code: str) -> list[Stored]:
        return [finding for finding in self._stored["findings"] if finding["code"] == code]

    def _score(self, model: str, metric: str, stage: str | None = None) -> Stored:
        """Empty where it is undefined."""
        score = self._stored["scores"][model].get(stage or self._stage, {}).get(metric, {})
        return {} if score.get("value") is None else dict(score)

    def _is_judged_by_ranking(self) -> bool:
        if self._is_first or self._stored["data"]["positive"] is None:
            return False
        holds = [(m.get("supplied") or {}).get("holds") for m in self._stored["models"].values()]
        ranks = "scores" in holds or self._is_imbalanced or self._comparison.get("by_ranking")
        return bool(ranks and self._score(self._model, "roc_auc"))

    def _is_poor(self) -> bool:
        if self._is_judged_by_ranking():
            return bool(self._score(self._model, "roc_auc")["value"] < 0.7 and self._lift() < 2)
        for key, least in (("r2", 0.25), ("brier", 0.15), ("balanced_accuracy", 0.25)):
            score, baseline = self._score(self._model, key), self._score("baseline", key)
            if score and baseline:
                start = 0.0 if key == "r2" else baseline["value"]
                room = (key != "brier") - start
                return bool(room and (score["value"] - start) / room < least)
        return False

    def _lift(self) -> float:
        """Of the sought class in its top decile."""
        data, gains = self._stored["data"], self._stored["fit"].get("gains", ())
        deciles = [(decile["rows"], decile["positives"]) for decile in gains]
        rarer = min(zip(data["class_counts"], data["classes"], strict=True))[1]
        if self._is_imbalanced and rarer != data["positive"]:
            deciles = [(rows, rows - positives) for rows, positives in reversed(deciles)]
        rows, cases = (sum(decile[part] for decile in deciles) for part in (0, 1))
        return float(deciles[0][1] / deciles[0][0] * rows / cases) if cases else 0.0

    def _explained(self, r2: float) -> str:
        if r2 < 0.17:
            return "none" if r2 < 0.005 else "little"
        if r2 >= (0.95 if self._is_first else 0.97):
            return "nearly_all"
        shares = {"fifth": 0.2, "quarter": 0.25, "third": 1 / 3, "two_fifths": 0.4, "half": 0.5}
        shares |= {"three_fifths": 0.6, "two_thirds": 2 / 3, "three_quarters": 0.75}
        shares |= {"four_fifths": 0.8, "nine_tenths": 0.9}
        nearest = min(shares, key=lambda name: abs(shares[name] - r2))
        return nearest if abs(shares[nearest] - r2) <= 0.03 else "figure"

    def _calibration(self) -> str | None:
        found = self._stored["fit"].get("calibration")
        if not found:
            return None
        if self._found("poor_calibration"):
            return "faulty"
        ratios = (found.get("observed_expected"), found.get("slope"))
        ends = [(ratio["low"], ratio["high"]) if ratio else None for ratio in ratios]
        rows = sum(part["rows"] for part in found["bins"])
        mean = sum(part["rows"] * part["predicted"] for part in found["bins"]) / rows
        if ends[0] and None not in ends[0] and 0.5 < mean < 1:  # of the rarer outcome
            ends[0] = (1 - ends[0][1] * mean) / (1 - mean), (1 - ends[0][0] * mean) / (1 - mean)
        known = [pair for pair in ends if pair]
        is_off = any(None not in pair and not pair[0] <= 1 <= pair[1] for pair in known)
        if is_off or found["p_value"] < 0.001:
            return "slightly_off"
        is_narrow = all((low or 0) >= 1 / 1.5 and (high or 0) <= 1.5 for low, high in known)
        return "sound" if is_narrow and found["mean_gap"] < 0.05 else "unproven"


_STEP_TO: dict[int, Callable[[Stored, int], None]] = {2: _to_format_2, 3: _to_format_3}


def migrate(stored: Stored) -> None:
    written_in = stored["format"]
    for version in range(written_in + 1, FORMAT + 1):
        _STEP_TO[version](stored, written_in)
        stored["format"] = version
