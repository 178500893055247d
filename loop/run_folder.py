"""The run folder: where things lie in it, and who may write to it."""

import fcntl
import shutil
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from itertools import count, takewhile
from pathlib import Path
from typing import Literal

from evaluator.errors import DataError
from generator.files import whole_file
from loop.config import Config
from loop.config_layers import flat
from loop.errors import UsageError
from loop.records import FORMAT, Inheritance, Iteration, Manifest, Record, Summary
from loop.stages import load, save

Role = Literal["mined", "sealed"]
Part = Literal[Role, "tuning", "judging"]  # the last two are the halves of the mined photos
_PACKAGES = ("crackloop", "bpy", "mlflow", "numpy", "optuna", "torch", "ultralytics")
BUDGETS = ("hours", "disk_gb", "plateau")
# A resumed run may change these: none of them makes a finished stage wrong.
CHANGEABLE = (
    "iterations",
    *BUDGETS,
    "tuner",
    "review.when",
    "review.timeout_minutes",
    "cluster",
    "score_sealed",
    "data",
    "labels.tables",
    "device",
    "cores",
    "mlruns",
)


@dataclass(frozen=True)
class ModelFolder:
    """One trained model: an iteration's, a control's or a trial's."""

    root: Path

    @property
    def weights(self) -> Path:
        return self.root / "weights.pt"

    @property
    def exported(self) -> Path:
        return self.root / "weights.onnx"

    @property
    def origin(self) -> Path:
        """Of starting weights."""
        return self.root / "start.json"

    @property
    def batch(self) -> Path:
        return self.root / "batch"

    @property
    def decision(self) -> Path:
        return self.root / "decision.json"

    @property
    def size(self) -> Path:
        return self.root / "size.json"

    @property
    def record(self) -> Path:
        return self.root / "iteration.json"

    def predictions(self, role: Role) -> Path:
        return self.root / f"{role}_predictions.json"

    def evaluation(self, part: Part) -> Path:
        return self.root / f"{part}_evaluation.json"

    def picture(self, name: str) -> Path:
        return self.root / f"{name}.png"

    def failures(self, part: Part) -> Path:
        """The pictures behind its figures."""
        return self.root / f"{part}_failures"

    def trial(self, number: int) -> Path:
        return self.root / "trials" / f"{number:02d}.json"

    def trials(self) -> list[Path]:
        return sorted(self.root.glob("trials/[0-9]*.json"), key=lambda path: int(path.stem))


class _Versioned(Record):
    format: int


class RunFolder:
    def __init__(self, root: Path, staged: Path | None = None) -> None:
        """Runs on the same photos may share their `staged` copies."""
        self.root = root = root.expanduser().resolve()
        self.manifest, self.summary, self.roles = (
            root / "run.json",
            root / "summary.json",
            root / "roles.json",
        )
        self.log, self.detector_log = root / "run.log", root / "detector.log"
        self.staged, self.survey, self.scenes = (
            staged or root / "staged",
            root / "survey",
            root / "scenes.json",
        )
        self.start = ModelFolder(root / "start")
        self.fit, self.textures = root / "fit" / "fit.json", root / "fit" / "textures"
        self.clock, self.sealed_scorings = root / "clock.json", root / "sealed_scorings"
        self.past, self.inheritance = root / "past.npz", root / "inherited" / "inheritance.json"
        self.earlier_real_only = ModelFolder(root / "inherited" / "real_only")
        self.report, self.exhibits, self.reviews = root / "report.html", root / "exhibits", root / "reviews"
        self.handed_over = self.reviews / "handed_over"  # an engineer has left the rest to optuna
        self._lock = root / ".lock"

    def iteration(self, index: int) -> ModelFolder:
        return ModelFolder(self.root / "iterations" / f"{index:02d}")

    def control(self, index: int) -> ModelFolder:
        """Iteration 0 has real photos alone, and so is its own control, unless it is inherited."""
        is_apart = index or self.inheritance.exists()
        return ModelFolder(self.root / "control" / f"{index:02d}") if is_apart else self.iteration(0)

    def batches(self, indices: Sequence[int]) -> list[Path]:
        """Of these iterations. Those of iteration 0 are the inherited ones."""
        inherited = sorted(self.inheritance.parent.glob("batch_*")) if 0 in indices else []
        return inherited + [self.iteration(index).batch for index in indices if index]

    def history(self) -> list[Iteration]:
        records = takewhile(Path.exists, (self.iteration(index).record for index in count()))
        return [load(path, Iteration) for path in records]

    def outcome(self) -> Summary:
        """So far."""
        return load(self.summary, Summary) if self.summary.exists() else Summary()

    def inherited(self) -> Inheritance | None:
        return load(self.inheritance, Inheritance) if self.inheritance.exists() else None

    def times_sealed(self) -> int:
        """One for each length of this run, and of earlier ones, at which the sealed photos were scored."""
        earlier = inherited.sealed_scorings if (inherited := self.inherited()) else 0
        return earlier + len(list(self.sealed_scorings.glob("after_iteration_*")))

    def relative(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def stored(self) -> Manifest | None:
        """The run in this folder, or None if the folder is free for a new one."""
        if self.manifest.exists():
            if (found := load(self.manifest, _Versioned).format) != FORMAT:
                raise UsageError(f"{self.manifest}: has format {found}; this crackloop reads format {FORMAT}")
            return load(self.manifest, Manifest)
        if self.root.exists() and (self.root.is_file() or not self._is_unbegun()):
            raise UsageError(f"{self.root}: holds files but no run; choose an empty folder")
        return None

    def required(self) -> Manifest:
        if not self.manifest.exists() or not (manifest := self.stored()):
            raise UsageError(f"{self.root}: holds no run")
        return manifest

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Holds the folder for this process. If the photos are refused, it is left as it was found."""
        existed = self.root.exists()
        self.root.mkdir(parents=True, exist_ok=True)
        with self._lock.open("w") as lock:
            for pause_s in (0.2, 0):  # `status` holds it for an instant
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    time.sleep(pause_s)
            else:
                raise UsageError(f"{self.root}: another crackloop is running here")
            try:
                yield
            except (DataError, UsageError):
                if not self.manifest.exists() and self._is_unbegun():
                    for made in (self.root / "staged", self.survey):
                        shutil.rmtree(made, ignore_errors=True)
                    for made in (self.log, self._lock):
                        made.unlink(missing_ok=True)
                    if not existed:
                        self.root.rmdir()
                raise

    def clear_for(self, config: Config) -> None:
        """While nothing is trained, a mistyped setting can still be mended."""
        if self.changes(config) or not self.manifest.exists():
            shutil.rmtree(self.survey, ignore_errors=True)
            self.clear_beginning()

    def clear_beginning(self) -> None:
        models = self.start, self.control(0), self.iteration(0)
        for made in (*(each.root for each in models), self.fit.parent, self.inheritance.parent):
            shutil.rmtree(made, ignore_errors=True)

    def begin(self, config: Config, data_fingerprint: str) -> Manifest:
        stored = None if self.changes(config) else self.stored()
        earlier, now = stored.versions if stored else (), {name: version(name) for name in _PACKAGES}
        manifest = Manifest(
            id=stored.id if stored else uuid.uuid4().hex,
            config=config,
            data_fingerprint=data_fingerprint,
            versions=earlier if now in earlier else (*earlier, now),
        )
        save(self.manifest, manifest)
        return manifest

    def take_beginning(self, twin: "RunFolder") -> None:
        """Copies what comes before the first tuning, from a run that differs in its tuner alone."""
        for part in (twin.start.root, twin.fit.parent, twin.iteration(0).root):
            self.take(twin, part)

    def take(self, other: "RunFolder", part: Path, to: Path | None = None) -> None:
        """Copies the files that it lacks of another run's file or folder, by default to the same place."""
        for path in filter(Path.is_file, (part, *part.rglob("*"))):
            if not (own := (to or self.root / other.relative(part)) / path.relative_to(part)).exists():
                with whole_file(own) as out:
                    shutil.copyfile(path, out)

    def _is_unbegun(self) -> bool:
        """Empty, or left by a run that was stopped while it read its photos."""
        ours = {self._lock, self.staged, self.survey, self.log} if self._lock.exists() else set()
        return set(self.root.iterdir()) <= ours

    @property
    def has_trained(self) -> bool:
        return self.iteration(0).weights.exists()

    def changes(self, config: Config) -> list[str]:
        """The settings that differ from the stored run's. Refused once anything has been trained."""
        if not (stored := self.stored()):
            return []
        old, new = (flat(each.model_dump(mode="json")) for each in (stored.config, config))
        changed = [key for key in old if old[key] != new[key] and key not in CHANGEABLE]
        if changed and self.has_trained:
            named = ", ".join(f"{key} from {old[key]} to {new[key]}" for key in changed)
            raise UsageError(f"{self.root}: a started run cannot change {named}; use a new --out")
        if self.iteration(config.iterations + 1).record.exists():
            raise UsageError(f"{self.root}: has already gone past iteration {config.iterations}")
        return changed
