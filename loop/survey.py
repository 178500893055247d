"""A config's photos: read, examined, grouped and given their roles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from evaluator.datasets.reading import Dataset, read_sources
from evaluator.examining import checked, examine_all
from evaluator.grouping.groups import Grouping, grouped
from evaluator.grouping.past import Past
from evaluator.grouping.roles import Roles, assign_roles
from evaluator.photo import Photo
from evaluator.scale import Scale, fitting_scale
from loop import terminal
from loop.config import Config, usable_cores

Look = Callable[[Photo, Scale], Photo]


@dataclass(frozen=True)
class Survey:
    """Boxes are as labelled, not yet expanded."""

    dataset: Dataset
    grouping: Grouping
    roles: Roles
    scale: Scale

    @property
    def photos(self) -> list[Photo]:
        return self.grouping.photos

    def role_problems(self) -> list[str]:
        """What would keep a loop from running."""
        where = ", ".join(map(str, self.dataset.formats))
        advice = (
            "add photos, correct the groups (`crackloop init` writes them out), or try another split_seed"
        )
        problems = [
            f"{where}: none of the {len(photos)} photos in the {role} role has a crack; {advice}"
            for role, photos in (("train", self.roles.train), ("mined", self.roles.mined))
            if not any(len(photo.boxes) for photo in photos)
        ]
        return problems + ([] if self.roles.sealed else [f"{where}: no group is left to seal; {advice}"])


def read_survey(
    config: Config,
    look: Look | None = None,
    wanted: Callable[[Survey], Sequence[Photo]] = lambda survey: survey.photos,
    scale: Scale | None = None,
    past: Past | None = None,
) -> Survey:
    """Problems are left in the dataset's remarks. The wanted photos get the closer `look`.

    Roles and scale depend on copies, which only pixels show. So they are first guessed without, and a photo
    is decoded again only where that guess was wrong.
    """
    with terminal.progress("Reading the labels"):
        dataset = read_sources(config.sources)
    looks: dict[str, Scale | None] = {}
    survey = _arranged(dataset, config, scale, past)
    while due := _due(survey, wanted(survey) if look and not dataset.remarks.problems else (), looks):
        with terminal.progress("Reading the photos", len(dataset.photos)) as advance:
            examine_all(dataset, partial(_examined, due, look), usable_cores(config.cores), advance)
        looks |= due
        survey = _arranged(dataset, config, scale, past)
        scale = survey.scale  # settled, now that the copies are known
    _remark(survey)
    return survey


def _due(survey: Survey, wanted: Sequence[Photo], looks: dict[str, Scale | None]) -> dict[str, Scale | None]:
    unseen: dict[str, Scale | None] = {photo.id: None for photo in survey.photos if photo.id not in looks}
    return unseen | {photo.id: survey.scale for photo in wanted if looks.get(photo.id) != survey.scale}


def _examined(due: dict[str, Scale | None], look: Look | None, photo: Photo) -> Photo:
    if photo.id not in due:
        return photo
    scale = due[photo.id]
    return look(photo, scale) if look and scale else checked(photo)


def _arranged(dataset: Dataset, config: Config, scale: Scale | None, past: Past | None) -> Survey:
    grouping = grouped(dataset.photos, config.sites)
    grouping = replace(grouping, photos=past.holding(grouping.photos)) if past else grouping
    roles = assign_roles(grouping.photos, config.split_seed, config.seal)
    if config.scale == "auto":
        return Survey(
            dataset, grouping, roles, scale or fitting_scale(roles.train or grouping.photos, config.size_px)
        )
    return Survey(dataset, grouping, roles, scale or Scale(config.size_px, config.tile_px))


def _remark(survey: Survey) -> None:
    count, roles = survey.dataset.remarks.count, survey.roles
    count("pairs of copies, each kept in one role", [" and ".join(pair) for pair in survey.grouping.copies])
    count("photos grouped into sites by EXIF time and place", survey.grouping.by_site)
    count("photos moved out of their split, to join their group", [photo.id for photo in roles.moved])
    count(
        "photos that fill a role left short, and keep it only once `crackloop init` has stored it",
        [photo.id for photo in roles.rebalanced],
    )
