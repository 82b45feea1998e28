"""Holds what users declare in Python to its type annotations, since a typo there would silently test less."""

import reprlib
from functools import cache
from types import GenericAlias
from typing import Annotated, Any, Final, TypeAlias, TypeVar, get_type_hints

from pydantic import BeforeValidator, ConfigDict, Field, StrictInt, TypeAdapter, ValidationError
from pydantic_core import PydanticCustomError

from loopcheck_strategies.errors import InvalidValue

_Item = TypeVar("_Item")
_SHORT: Final = reprlib.Repr()
_SHORT.maxother = _SHORT.maxstring = 70


def _refuse_set(value: object) -> object:
    # A set's order differs between processes, and so would the cases of a seed.
    if isinstance(value, set | frozenset):
        raise PydanticCustomError("tuple_type", "Input should be a tuple, as its order matters")
    return value


def _as_whole(value: object) -> object:
    # Some JSON writers spell 2 as 2.0.
    return int(value) if isinstance(value, float) and value.is_integer() else value


WHOLE: Final = BeforeValidator(_as_whole)
Ordered: TypeAlias = Annotated[tuple[_Item, ...], BeforeValidator(_refuse_set)]
Count: TypeAlias = Annotated[StrictInt, Field(ge=1)]


def conformed(model: type, values: dict[str, object], prefix: str) -> dict[str, Any]:
    """A value for each annotation of `model`, as that type: a list becomes a tuple, but a text does not."""
    names, validator = _validator(model)
    try:
        return dict(zip(names, validator.validate_python([values[name] for name in names]), strict=True))
    except ValidationError as error:
        first = error.errors()[0]
    field, *below = first["loc"]
    # Positions say little, and a set has none. Brackets mark pydantic's own labels.
    path = [names[int(field)], *(part for part in below if isinstance(part, str) and "[" not in part)]
    raise InvalidValue(f"{prefix}{'.'.join(path)}: {_SHORT.repr(first['input'])} is not valid. {first['msg']}")


def conformed_attributes(instance: object, model: type) -> dict[str, Any]:
    values = {name: getattr(instance, name) for name in _validator(model)[0]}
    return conformed(model, values, f"{type(instance).__name__}.")


def conform(instance: object, model: type) -> None:
    """For a dataclass, frozen or not: check each field, and give it the annotated type."""
    for name, value in conformed_attributes(instance, model).items():
        object.__setattr__(instance, name, value)


@cache
def _validator(model: type) -> tuple[list[str], TypeAdapter[Any]]:
    hints = get_type_hints(model, include_extras=True)
    fields: Any = GenericAlias(tuple, tuple(hints.values()))
    return list(hints), TypeAdapter(fields, config=ConfigDict(allow_inf_nan=False, revalidate_instances="always"))
