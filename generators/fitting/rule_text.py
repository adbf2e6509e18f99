"""Reading a rule from its text, which is never evaluated."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NoReturn, final

from causal_gensim.generators.fitting.line_search import rounding_allowance
from causal_gensim.generators.fitting.rules import (
    Event,
    Fixes,
    Forces,
    Line,
    Order,
    Rule,
    as_category,
    as_numbers,
    can_group,
    holds_numbers,
)
from causal_gensim.generators.fitting.variables import Variable
from causal_gensim.noise.errors import ModelError, match
from causal_gensim.noise.records import number

_NUMBER = r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?(?![\w.])"
_QUOTED = r"`([^`]|``)+`|\"[^\"]+\"|'[^']+'"
_FORMS = (
    "'b >= a', 'total = a + 2 * b - 1', 'town fixes region', 'if garage = none then area = 0' "
    "or 'if area = 0 then year is missing'"
)


def parse_rule(text: Any, variables: Mapping[str, Variable]) -> Rule:
    if not isinstance(text, str):
        raise ModelError(f"a rule is text, such as {_FORMS}.")
    reader = _Reader(text.strip(), variables)
    rule = reader.rule()
    if reader.rest:
        reader.refuse()
    if len(set(rule.columns)) < max(2, len(rule.columns)):
        raise ModelError("a rule needs two or more columns, each named once.")
    return rule


@final
class _Reader:
    def __init__(self, text: str, variables: Mapping[str, Variable]) -> None:
        self.rest, self.variables = text, variables

    def refuse(self) -> NoReturn:
        place = f"at {self.rest!r:.40}" if self.rest else "at its end"
        raise ModelError(f"it cannot be read {place}. Write it like {_FORMS}.")

    def take(self, pattern: str) -> str:
        """Consume and return what `pattern` matches next, or "" if it does not."""
        found = re.match(pattern, self.rest, re.IGNORECASE)
        if not found:
            return ""
        self.rest = self.rest[found.end() :].lstrip()
        return found.group()

    def need(self, pattern: str) -> str:
        return self.take(pattern) or self.refuse()

    def rule(self) -> Rule:
        if len(self.next_name()) <= len("if") and self.take(r"if\s"):
            condition = self.event()
            self.need(r"then\b")
            return Forces(condition, self.event())
        start = self.rest
        if not re.match(f"[-+]|{_NUMBER}", start) or self.next_name():
            first = self.column()
            if self.take(r"fixes\b"):
                effect = self.column()
                if not (first.states or (effect.states and can_group(first))):
                    raise ModelError(
                        f"{first.name} cannot fix {effect.name}. A category can fix any column, "
                        "and whole numbers that recur can fix a category."
                    )
                return Fixes.between(as_category(first), effect)
            if sign := self.take("[<>]=|[≤≥]"):
                names = _numeric(first), _numeric(self.column())
                return Order(*names) if sign in ("<=", "≤") else Order(*names[::-1])
        self.rest = start
        return self.line()

    def next_name(self) -> str:
        """Return the longest column name that the text goes on with."""
        names = (name for name in self.variables if self.rest.startswith(name))
        whole = (name for name in names if not re.match(r"\w|\.\d", self.rest[len(name) :]))
        return max(whole, key=len, default="")

    def words(self, until: str) -> str:
        if text := self.take(_QUOTED):
            return text[1:-1].replace("``", "`")
        return self.need(rf".+?(?=\s*$|{until})").strip()

    def column(self) -> Variable:
        if name := self.next_name():
            self.take(re.escape(name))
        else:
            name = self.words(r"\s*[<>=≤≥*+]|\s+(-|(fixes|is|then|within)\b)")
        return self.variables[match("column", name, self.variables)]

    def event(self) -> Event:
        variable = self.column()
        self.need(r"==?|is\b")
        values = [self.value(variable)]
        while self.take(r"or\b"):
            values.append(self.value(variable))
        return Event(variable.name, tuple(dict.fromkeys(values)))

    def value(self, variable: Variable) -> Any:
        if self.take(r"missing(?=$|\s+(or|then)\b)"):
            if variable.states is None or None in variable.states:
                return None
            return match(f"state of {variable.name}", "missing", variable.states)
        text = self.words(r"\s+(or|then)\b")
        if variable.states is None:
            return number(f"the value of {variable.name}", text)
        return match(f"state of {variable.name}", text, variable.states)

    def line(self) -> Line:
        left, left_constant = self.side()
        self.need("==?")
        right, right_constant = self.side()
        if len(right) == 1 and len(left) != 1:
            left, right, left_constant, right_constant = right, left, right_constant, left_constant
        if not left or not all(weight for _, weight in left + right):
            raise ModelError("a line needs columns, and weights that are not 0.")
        (subject, scale), *others = left
        terms = [(name, w / scale) for name, w in right] + [
            (name, -w / scale) for name, w in others
        ]
        line = Line(subject, tuple(terms), (right_constant - left_constant) / scale + 0.0)
        if self.take(r"within\b"):
            return replace(line, within=number("within", self.need(_NUMBER)))
        members = {n: Variable(n, as_numbers(self.variables[n]), None) for n in line.columns}
        if line.misses({name: v.values for name, v in members.items()}).any():
            return replace(line, within=rounding_allowance(line, members))
        return line

    def side(self) -> tuple[list[tuple[str, float]], float]:
        """Return the weighted columns and the constant on one side of an equation."""
        terms, constant = [], 0.0
        sign = "+" if self.next_name() else self.take("[-+]") or "+"
        while sign:
            digits = self.take(_NUMBER) if self.at_number() else ""
            weight = number("a number", sign + (digits or "1"))
            if digits and not self.take(r"\*"):
                constant += weight
            else:
                name = _numeric(self.column())
                if self.take(r"\*"):
                    weight *= number("a weight", self.need(_NUMBER))
                terms.append((name, weight))
            sign = self.take("[-+]")
        return terms, constant

    def at_number(self) -> bool:
        """A column whose name is a number needs backticks."""
        found = re.match(_NUMBER, self.rest)
        return found is not None and found.end() >= len(self.next_name())


def _numeric(variable: Variable) -> str:
    if not holds_numbers(variable):
        raise ModelError(f"{variable.name} is a category, and this rule needs numbers.")
    return variable.name
