"""What is known of pictures besides their samples."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, Self, get_args

from headrace._messages import UsageError

_FieldOrder = Literal["progressive", "tff", "bff"]
_Range = Literal["unspecified", "limited", "full"]
_Siting = Literal["unspecified", "left", "centre", "top-left", "top", "bottom-left", "bottom"]


def _number(name: str, word: str, words: object) -> int:
    if word not in get_args(words):
        raise UsageError(f"{name}: '{word}' is not one of {', '.join(get_args(words))}")
    return get_args(words).index(word)


@dataclass(frozen=True)
class Properties:
    """The last three are ITU-T H.273 code points, as FFmpeg has them: 1 is BT.709."""

    field_order: _FieldOrder = "progressive"
    pixel_aspect: Fraction | float | None = None
    range: _Range = "unspecified"
    siting: _Siting = "unspecified"
    primaries: int = 2
    transfer: int = 2
    matrix: int = 2

    def _words(self) -> list[int]:
        aspect = Fraction(self.pixel_aspect or 0).limit_denominator(10_000)
        return [
            _number("field_order", self.field_order, _FieldOrder),
            *aspect.as_integer_ratio(),
            _number("range", self.range, _Range),
            _number("siting", self.siting, _Siting),
            *(self.primaries, self.transfer, self.matrix),
        ]

    @classmethod
    def _of(cls, words: list[int]) -> Self:
        order, width, height, range, siting, *colour = words
        names = get_args(_Range)[range], get_args(_Siting)[siting]
        return cls(get_args(_FieldOrder)[order], Fraction(width, height) or None, *names, *colour)
