"""Introspection of an algorithm's parameters, for validation, form controls and the docs."""

from dataclasses import dataclass
from functools import cache
from math import nan

import msgspec
from msgspec.inspect import FloatType, IntType, Metadata, StructType, type_info


@dataclass(frozen=True)
class Parameter:
    """A numeric parameter: its inclusive range is `least` to `most`, and `whole` means integer."""

    name: str
    description: str
    default: float
    least: float
    most: float
    whole: bool

    def parse_value(self, raw_value: object) -> float:
        """Return `raw_value`, a number or a string, as a number within the range.

        A comma is a thousands separator in an integer, and otherwise a decimal point. Raise
        ValueError with a message such as "must be a number from 0 to 1", which the caller prefixes
        with a name.
        """
        try:
            value = float(str(raw_value).replace(",", "" if self.whole else "."))
        except ValueError:
            value = nan
        if not self.least <= value <= self.most or (self.whole and not value.is_integer()):
            type_name = "a whole number" if self.whole else "a number"
            raise ValueError(f"must be {type_name} from {self.least:,} to {self.most:,}")
        return int(value) if self.whole else value


@cache
def get_declared_parameters(struct_type: type[msgspec.Struct]) -> list[Parameter]:
    """Return a Parameter for each field of `struct_type`, from its `Meta` annotation."""
    struct = type_info(struct_type)
    assert isinstance(struct, StructType)
    parameters = []
    for field in struct.fields:
        assert isinstance(field.type, Metadata) and field.type.extra_json_schema
        number_type, description = field.type.type, field.type.extra_json_schema["description"]
        assert isinstance(number_type, IntType | FloatType)
        assert number_type.ge is not None and number_type.le is not None
        is_integer = isinstance(number_type, IntType)
        parameters.append(
            Parameter(
                field.name, description, field.default, number_type.ge, number_type.le, is_integer
            )
        )
    return parameters
