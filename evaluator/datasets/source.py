"""What a dataset's files cannot say for themselves. docs/configuration.md describes each setting."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from evaluator.text import folded
from evaluator.vocabulary import SPLITS, Split

Format = Literal["voc", "yolo", "coco", "masks"]
OneOrMore = BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])
_AnyCase = BeforeValidator(lambda given: folded(given) if isinstance(given, str) else given)
_AnySplit = BeforeValidator(
    lambda given: SPLITS.get(folded(given), given) if isinstance(given, str) else given
)


class Conventions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    format: Annotated[Format | Literal["auto"], _AnyCase] = "auto"
    classes: Annotated[tuple[str, ...], OneOrMore] = ()
    unlabelled: Annotated[Literal["refuse", "undamaged", "skip"], _AnyCase] = "refuse"
    ignore: Annotated[tuple[str, ...], OneOrMore] = ()
    zero_based: bool = False
    exif: Annotated[Literal["auto", "upright", "stored"], _AnyCase] = "auto"
    mask_join_pct: float = Field(4, ge=0, le=100)
    tables: Annotated[tuple[Path, ...], OneOrMore] = ()
    folders: Annotated[
        tuple[Annotated[Literal["structure", "surface", "group", "-"], _AnyCase], ...], OneOrMore
    ] = ()
    structure: str | None = None
    surface: str | None = None
    split: Annotated[Split | None, _AnySplit] = None
    structures: dict[str, str] = {}
    surfaces: dict[str, str] = {}


class Source(Conventions):
    path: Path

    def over(self, shared: Conventions) -> "Source":
        """Its own settings, and the shared ones for the rest. Tables and maps add up."""
        own = {name: getattr(self, name) for name in self.model_fields_set}
        maps = {name: getattr(shared, name) | getattr(self, name) for name in ("structures", "surfaces")}
        return Source(**dict(shared) | own | maps | {"tables": shared.tables + self.tables})
