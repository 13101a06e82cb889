"""A model's settings: a frozen dataclass whose annotations say which values are valid."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, TypeAdapter, ValidationError

from stockrepro.errors import UserError
from stockrepro.evaluation import Target


def names(given: Any) -> tuple[str, ...]:
    each = map(str.strip, given.split(",")) if isinstance(given, str) else given or ()
    return tuple(dict.fromkeys(filter(None, each)))


Names = Annotated[tuple[str, ...], BeforeValidator(names)]


@dataclass(frozen=True)
class Settings:
    # Further columns of the market, as inputs. Text such as "per,pbr" will do.
    features: Names = field(default=(), kw_only=True, repr=False)

    def __post_init__(self) -> None:
        for each in fields(self):
            value = _parsed(each.name, each.type, getattr(self, each.name))
            object.__setattr__(self, each.name, value)

    def described(self) -> dict[str, Any]:
        """As JSON holds them. Features are left out where there are none."""
        values = asdict(self)
        return values | {"features": [*self.features]} if values.pop("features") else values

    @property
    def leak(self) -> str | None:
        """How these settings look ahead, if they exist to measure that."""
        return None


def assigned(
    settings: Settings, target: Target, assignments: Iterable[str]
) -> tuple[Settings, Target]:
    """Copies of a model's settings and label, with each `name=value` applied to its owner."""
    of_label = [name for name in vars(target) if name != "horizon"]
    changes: dict[str, Any] = {}
    for assignment in assignments:
        name, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise UserError(f"Write a setting as name=value, not as {assignment!r}.")
        if name not in (known := [*vars(settings), *of_label]):
            raise UserError(f"No setting is called {name!r}. Choose from {', '.join(known)}.")
        changes[name] = None if value.lower() == "none" else value
    label = {
        name: _parsed(name, type(getattr(target, name)), changes.pop(name))
        for name in of_label
        if name in changes
    }
    return replace(settings, **changes), replace(target, **label)


def _parsed(name: str, annotation: Any, given: Any) -> Any:
    try:
        return TypeAdapter(annotation, config=ConfigDict(allow_inf_nan=False)).validate_python(
            given
        )
    except ValidationError as error:
        raise UserError(f"{name} can't be {given!r}. {error.errors()[0]['msg']}.") from None
