"""Scores a run's models on its photos. Each model predicts each photo once."""

from functools import cache, lru_cache
from pathlib import Path

from evaluator.grouping.halves import halves
from evaluator.grouping.roles import Roles
from evaluator.mining.comparison import Gain, compare_tallies
from evaluator.mining.evaluation import evaluate_tally
from evaluator.mining.gallery import write_gallery
from evaluator.mining.matching import Match, match
from evaluator.mining.plots import save_pr_curves
from evaluator.mining.scores import Evaluation
from evaluator.mining.tally import Tally
from evaluator.photo import Photo
from evaluator.predictions import predictions_json, read_predictions
from generator.files import whole_file
from loop.config import Config
from loop.detector.process import Detector
from loop.run_folder import ModelFolder, Part, Role, RunFolder
from loop.stages import once
from loop.tables import with_caveat


class Assessor:
    def __init__(self, config: Config, folder: RunFolder, roles: Roles, detector: Detector) -> None:
        self._config, self._folder, self._detector = config, folder, detector
        tuning, judging = halves(roles.mined)
        self.photos: dict[Part, list[Photo]] = {
            "mined": roles.mined,
            "tuning": tuning,
            "judging": judging,
            "sealed": roles.sealed,
        }
        self._matches = lru_cache(4)(self._matched)  # a challenger, its control and the champion
        self.ap50 = cache(self._ap50)  # asked of every earlier model, in every iteration

    def tally(self, model: ModelFolder, part: Part) -> Tally:
        if part == "sealed":
            return Tally(self._matches(model, "sealed"), self.tally(model, "mined").confidence)
        chosen = set(self.photos[part])
        return Tally([each for each in self._matches(model, "mined") if each.photo in chosen])

    def _ap50(self, model: ModelFolder, part: Part) -> float:
        return self.tally(model, part).ap50 or 0

    def gain(self, model: ModelFolder, baseline: ModelFolder, part: Part) -> Gain | None:
        return compare_tallies(self.tally(model, part), self.tally(baseline, part))

    def score(self, model: ModelFolder, part: Part) -> Evaluation:
        def scored() -> Evaluation:
            evaluation = evaluate_tally(self.tally(model, part))
            if part in ("mined", "sealed"):
                save_pr_curves(evaluation, self._title(model, part), model.picture(f"{part}_pr_curves"))
            return evaluation

        return once(model.evaluation(part), Evaluation, scored)

    def failure_pictures(self, model: ModelFolder, part: Part) -> Path:
        """Not for sealed photos: nobody should steer by pictures of those."""
        if not (page := model.failures(part) / "index.html").exists():
            tally, title = self.tally(model, part), self._title(model, part)
            write_gallery(tally, self.score(model, part), page.parent, title)
        return page

    def predicted(self, model: ModelFolder, role: Role) -> Path:
        if not (path := model.predictions(role)).exists():
            predictions = self._detector.predict(model.weights, self.photos[role], self._config.size_px)
            with whole_file(path) as out:
                out.write_bytes(predictions_json(predictions))
        return path

    def _matched(self, model: ModelFolder, role: Role) -> list[Match]:
        return match(self.photos[role], read_predictions(self.predicted(model, role), self.photos[role]))

    def _title(self, model: ModelFolder, part: Part) -> str:
        return with_caveat(f"{self._folder.relative(model.root)} on the {part} photos", self._config.caveat)
