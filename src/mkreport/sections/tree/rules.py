"""A stored tree as branches and rules, in the user's names, units and categories."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from mkreport.record import Level
from mkreport.render import numbers
from mkreport.render.vocabulary import Vocabulary, joined
from mkreport.sections.tree.record import Node, Pruning, Question

_MOST_LEVELS_LISTED = 3


@dataclass(frozen=True)
class _Allowed:
    """What the path so far leaves possible for one column."""

    above: float | None = None
    up_to: float | None = None
    levels: tuple[Level, ...] | None = None
    missing: bool = True
    only_missing: bool = False
    # Of the rows that the latest question about a score sent this way.
    examples: tuple[Level, ...] | None = None
    # For a text: how many of those words there are.
    amount: Literal["fewer", "some", "more"] | None = None


@dataclass(frozen=True)
class Condition:
    column: str
    text: str


@dataclass(frozen=True)
class Branch:
    """A node, the condition on the branch that leads to it, and the rule from the root."""

    node: Node
    condition: Condition | None
    rule: tuple[Condition, ...]
    children: tuple["Branch", ...]
    outcome: str

    def walk(self, depth: int = 0) -> Iterator[tuple[int, "Branch"]]:
        yield depth, self
        for child in self.children:
            yield from child.walk(depth + 1)

    @property
    def ends(self) -> list["Branch"]:
        return [branch for _, branch in self.walk() if not branch.children]

    @property
    def folded_leaves(self) -> int:
        return sum(end.node.leaves for end in self.ends if end.node.leaves > 1)


def branches(pruning: Pruning, nodes: Sequence[Node], words: Vocabulary, most_ends: int) -> Branch:
    """Nodes are stored most important split first, so the top of a tree is a prefix of them."""
    means = [node.prediction for node in nodes if isinstance(node.prediction, float)]
    spread = max(means) - min(means) or abs(means[0]) if means else 0.0
    place = numbers.magnitude(spread) - 2

    def branch(index: int, path: dict[str, _Allowed], condition: Condition | None) -> Branch:
        node, children = nodes[index], []
        question = node.question
        if question and question.right < 2 * most_ends - 1:
            column = question.column
            for child in (question.left, question.right):
                everything = _Allowed(levels=pruning.levels.get(column))
                allowed = _narrowed(path.get(column, everything), question, child == question.left)
                own = (
                    allowed
                    if allowed.levels is not None
                    else _narrowed(everything, question, child == question.left)
                )
                step = _condition(
                    column, replace(own, missing=allowed.missing), pruning, words, brief=True
                )
                children.append(branch(child, {**path, column: allowed}, step))
        rule = tuple(_condition(name, left, pruning, words) for name, left in path.items())
        outcome = node.prediction
        if isinstance(outcome, float):
            outcome = numbers.at_place(outcome, place if place > 1 else min(place, 0))
        return Branch(node, condition, rule, tuple(children), outcome)

    return branch(0, {}, None)


def _narrowed(allowed: _Allowed, question: Question, is_left: bool) -> _Allowed:
    if question.examples and any(level.kind == "word" for level in question.examples[1]):
        amount: Literal["fewer", "more"] = "fewer" if is_left else "more"
        is_between = (
            allowed.amount not in (None, amount) and allowed.examples == question.examples[1]
        )
        return _Allowed(examples=question.examples[1], amount="some" if is_between else amount)
    if question.examples:
        return _Allowed(examples=question.examples[not is_left])
    if allowed.levels is not None:
        kept = (level for level in allowed.levels if (level == question.level) != is_left)
        return replace(allowed, levels=tuple(kept))
    if question.level is not None:  # a number column, asked whether it is missing
        return replace(allowed, missing=False) if is_left else replace(allowed, only_missing=True)
    missing = allowed.missing and question.gaps == ("left" if is_left else "right")
    if is_left:
        return replace(allowed, up_to=question.threshold, missing=missing)
    return replace(allowed, above=question.threshold, missing=missing)


def _condition(
    column: str, allowed: _Allowed, pruning: Pruning, words: Vocabulary, brief: bool = False
) -> Condition:
    if allowed.examples is not None:
        like = joined([f"“{words.level(level, column)}”" for level in allowed.examples], "or")
        if allowed.amount:
            return Condition(words.column(column), f"has {allowed.amount} words like {like}")
        return Condition(words.column(column), f"is like {like}" if like else "is of another kind")
    if allowed.levels is not None:
        ruled_out = [level for level in pruning.levels[column] if level not in allowed.levels]
        negate = len(allowed.levels) > max(_MOST_LEVELS_LISTED, len(ruled_out))
        negate |= [level.kind for level in ruled_out] == ["gap"] and any(
            level.kind == "other" for level in allowed.levels
        )
        names = sorted(
            words.level(level, column) for level in (ruled_out if negate else allowed.levels)
        )
        return Condition(words.column(column), f"is {'not ' * negate}{joined(names, 'or')}")
    if allowed.only_missing or (allowed.above is None and allowed.up_to is None):
        return Condition(words.column(column), f"is {'not ' * (not allowed.only_missing)}missing")
    over, at_most = (">", "≤") if brief else ("is over", "is at most")
    if allowed.up_to is None:
        text = f"{over} {words.value_of(column, allowed.above or 0)}"
    elif allowed.above is None:
        text = f"{at_most} {words.value_of(column, allowed.up_to)}"
    else:
        upper = words.value_of(column, allowed.up_to)
        text = f"{over} {words.value_of(column, allowed.above, unit=False)} but at most {upper}"
    return Condition(words.column(column), text + (" or missing" if allowed.missing else ""))
