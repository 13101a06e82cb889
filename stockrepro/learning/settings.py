"""A model's settings: a frozen dataclass whose annotations say which values are valid."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from pydantic import ConfigDict, TypeAdapter, ValidationError

from stockrepro.errors import UserError


@dataclass(frozen=True)
class Settings:
    def __post_init__(self) -> None:
        for field in fields(self):
            given = getattr(self, field.name)
            annotation: Any = field.type
            adapter = TypeAdapter(annotation, config=ConfigDict(allow_inf_nan=False))
            try:
                object.__setattr__(self, field.name, adapter.validate_python(given))
            except ValidationError as error:
                reason = error.errors()[0]["msg"]
                raise UserError(f"{field.name} can't be {given!r}. {reason}.") from None

    def changed(self, assignments: Iterable[str]) -> Self:
        """A copy with each `name=value` applied."""
        names = [field.name for field in fields(self)]
        changes = {}
        for assignment in assignments:
            name, equals, value = (part.strip() for part in assignment.partition("="))
            if not equals:
                raise UserError(f"Write a setting as name=value, not as {assignment!r}.")
            if name not in names:
                known = f"Choose from {', '.join(names)}." if names else "This model has none."
                raise UserError(f"No setting is called {name!r}. {known}")
            changes[name] = None if value.lower() == "none" else value
        return replace(self, **changes)
