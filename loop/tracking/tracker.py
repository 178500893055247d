"""Mirrors the run folder in MLflow: a parent run for the loop and a child for each iteration."""

import hashlib
import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunTag

from evaluator.mining.gallery import WORST
from evaluator.mining.scores import Evaluation
from evaluator.vocabulary import ROLES
from loop.config_layers import flat
from loop.pages.moves import move
from loop.pages.report import headline
from loop.records import Iteration, Manifest, Summary, Trial
from loop.run_folder import CHANGEABLE, RunFolder
from loop.stages import load
from loop.stored_survey import StoredSurvey
from loop.tracking import figures
from loop.tracking.registry import register
from loop.tracking.store import database, store_uri

EXPERIMENT = "crackloop"
_FATES = {"champion": "new champion", "kept": "no better, kept", "dropped": "worse, dropped", "lost": "lost"}
_STATUSES = {"running": "RUNNING", "waiting": "SCHEDULED", "finished": "FINISHED", "failed": "FAILED"}


class Tracker:
    """Finds its runs again by their tags, so a resumed loop doubles nothing and fills what is missing."""

    def __init__(self, manifest: Manifest, folder: RunFolder) -> None:
        self._id, self._config, self._folder = manifest.id, manifest.config, folder
        store = self._config.mlruns
        if not (given := os.environ.get("MLFLOW_TRACKING_URI")):
            _create(store)
        self._client = client = MlflowClient(*[given or store_uri(store)] * 2)
        self._logged = 0
        served = urlsplit(given or "").scheme in ("http", "https", "databricks")  # it places artifacts itself
        experiment = client.get_experiment_by_name(EXPERIMENT)
        if experiment and experiment.lifecycle_stage != "active":
            client.restore_experiment(experiment.experiment_id)
        kind = {"mlflow.experimentKind": "custom_model_development"}  # opens on the table of runs
        self._experiment = (
            experiment.experiment_id
            if experiment
            else client.create_experiment(
                EXPERIMENT, None if served else (store / "artifacts").as_uri(), kind
            )
        )
        self._survey = load(folder.roles, StoredSurvey)
        self._parent = self._run("loop", folder.root.name, {}, folder.roles).run_id
        settings = flat(self._config.model_dump(mode="json", exclude={"distributions"}))
        fixed = {key: value for key, value in settings.items() if key not in CHANGEABLE}
        self._log(
            self._parent,
            params=fixed | {"data_fingerprint": manifest.data_fingerprint},
            tags={key: settings[key] for key in CHANGEABLE}
            | {"folder": folder.root}
            | {f"version.{name}": each for name, each in manifest.versions[-1].items()},
        )
        client.log_inputs(self._parent, [self._photos(role) for role in ROLES])

    def log(self, summary: Summary) -> Iterator[None]:
        """Yields as each part is taken."""
        for iteration in summary.iterations[self._logged :]:
            self._log_iteration(summary.iterations, iteration)
            self._logged += 1
            yield
        self._log_summary(summary)

    def _log_iteration(self, history: Sequence[Iteration], iteration: Iteration) -> None:
        client, index, model = self._client, iteration.index, self._folder.iteration(iteration.index)
        name = f"{self._folder.root.name} {index:02d}: {_FATES[iteration.fate] if index else 'the start'}"
        before = self._folder.iteration(index - 1).record if index else self._folder.roles
        child = self._run(str(index), name, {"mlflow.parentRunId": self._parent}, before)
        if child.status in ("FINISHED", "FAILED"):
            return
        moved = move(self._folder, history, index)
        self._log(child.run_id, params=figures.params(history, index, moved), tags={"fate": iteration.fate})
        client.log_text(
            child.run_id, "\n".join([*map(str, moved.changes), "", *moved.reasons]), "changes.txt"
        )
        if trials := [load(path, Trial).model_dump(mode="json") for path in model.trials()]:
            client.log_text(child.run_id, json.dumps(trials, indent=1), "trials.json")
        batches = [self._batch(history[each]) for each in iteration.training.batches]
        client.log_inputs(child.run_id, [self._photos("train"), self._photos("mined"), *batches])
        if iteration.failure:
            self._log(child.run_id, tags={"failure": iteration.failure})
            client.set_terminated(child.run_id, "FAILED", _written_ms(model.record))
            return
        metrics = figures.metrics(iteration, load(model.evaluation("mined"), Evaluation))
        for run_id in (child.run_id, self._parent):  # unless it was stopped just after logging them
            if index not in {each.step for each in client.get_metric_history(run_id, "ap50")}:
                self._log(run_id, metrics, step=index)
        for picture in filter(Path.exists, map(model.picture, ("batch", "mined_pr_curves"))):
            client.log_artifact(child.run_id, picture)
        client.log_artifact(child.run_id, model.failures("mined") / WORST)
        client.log_artifacts(child.run_id, model.failures("mined"), model.failures("mined").name)
        client.set_terminated(child.run_id, "FINISHED", _written_ms(model.record))

    def _log_summary(self, summary: Summary) -> None:
        client, parent = self._client, self._parent
        self._log(
            parent,
            tags={"verdict": headline(summary)[1]}
            | ({"start": summary.start.model} if summary.start else {}),
        )
        if summary.status == "running":
            client.update_run(parent, _STATUSES["running"])
            return
        logged = client.get_run(parent).data.metrics
        for role, verdict in (("mined", summary.mined), ("sealed", summary.sealed)):
            own = figures.verdict_metrics(role, verdict) if verdict else {}
            new = {key: value for key, value in own.items() if logged.get(key) != value}
            self._log(parent, new, step=len(summary.iterations) - 1)
        client.log_text(parent, summary.model_dump_json(indent=1), self._folder.summary.name)
        if self._folder.report.exists():
            client.log_artifact(parent, self._folder.report)
        client.set_terminated(parent, _STATUSES[summary.status])
        if summary.status == "finished":
            register(client, parent, self._folder, summary)

    def _photos(self, role: str) -> Any:
        names = self._survey.roles[role]
        content = [(name, self._survey.fingerprints[name]) for name in names]
        return _dataset(f"{role} photos", role, content, len(names), self._folder.roles)

    def _batch(self, iteration: Iteration) -> Any:
        name = f"batch {iteration.index:02d}" if iteration.index else "inherited batches"
        place = (
            self._folder.iteration(iteration.index).batch
            if iteration.index
            else self._folder.inheritance.parent
        )
        return _dataset(name, "train", (self._id, iteration.index), iteration.frames, place)

    def _run(self, part: str, name: str, tags: dict[str, str], since: Path) -> Any:
        key = f"{self._id}/{part}"
        if found := self._client.search_runs([self._experiment], f"tags.crackloop = '{key}'"):
            return found[0].info
        if caveat := self._config.caveat:
            name, tags = f"{name} [{caveat}]", tags | {"caveat": caveat}
        return self._client.create_run(
            self._experiment, _written_ms(since), tags | {"crackloop": key}, name[:250]
        ).info

    def _log(
        self,
        run_id: str,
        metrics: Mapping[str, float | None] | None = None,
        params: Mapping[str, object] | None = None,
        tags: Mapping[str, object] | None = None,
        step: int = 0,
    ) -> None:
        now = int(time.time() * 1000)
        self._client.log_batch(
            run_id,
            [
                Metric(key, float(value), now, step)
                for key, value in (metrics or {}).items()
                if value is not None
            ],
            [Param(key, str(value)) for key, value in (params or {}).items()],
            [RunTag(key, str(value)) for key, value in (tags or {}).items()],
        )


def _written_ms(path: Path) -> int:
    """Times come from the run folder, since it may be mirrored long after."""
    return path.stat().st_mtime_ns // 10**6


def _create(store: Path) -> None:
    """Aside, since MLflow cannot mend a database whose making was cut off."""
    store.mkdir(parents=True, exist_ok=True)
    if not database(store).exists():
        with TemporaryDirectory(prefix=".new-", dir=store) as aside:
            MlflowClient(store_uri(Path(aside))).get_experiment_by_name(EXPERIMENT)
            if not database(store).exists():  # another run may have been faster
                database(Path(aside)).rename(database(store))


def _dataset(name: str, context: str, content: object, images: int, place: Path) -> Any:
    """Its name, digest and size; no pixels."""
    digest, source = hashlib.sha256(repr(content).encode()).hexdigest()[:16], json.dumps({"uri": str(place)})
    dataset = Dataset(name, digest, "local", source, profile=json.dumps({"num_rows": images}))
    return DatasetInput(dataset, [InputTag("mlflow.data.context", context)])
