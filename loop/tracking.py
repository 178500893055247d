"""Mirrors the run folder in MLflow: a parent run for the loop and a child for each iteration."""

import hashlib
import os
import re
import time
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

from evaluator.mining.gallery import WORST
from evaluator.mining.scores import Evaluation
from generator.parameters import PARAMETERS, shares
from loop.config_layers import flat
from loop.records import Decision, Iteration, Manifest, Summary, Trial, Verdict
from loop.run_folder import CHANGEABLE, RunFolder
from loop.stages import load
from loop.store import QUIET, store_uri

os.environ.update(QUIET)  # MLflow reads these when it is imported
# By default it retries for minutes. The mirror tries again anyway.
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "30")
os.environ["MLFLOW_LOGGING_LEVEL"] = "CRITICAL"  # its warnings quote the URI, with any password
os.environ["MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT"] = "true"
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag

EXPERIMENT = "crackloop"
_FIGURES = ("ap50", "ap50_95", "m2m_ap", "recall", "recoverable_ap50")
_SCREENING = ("photo_recall", "false_alarms_per_undamaged_photo", "review_share")
_STATUSES = {"running": "RUNNING", "waiting": "SCHEDULED", "finished": "FINISHED", "failed": "FAILED"}


class Tracker:
    """Finds its runs again by their tags, so a resumed loop doubles nothing and fills what is missing."""

    def __init__(self, manifest: Manifest, folder: RunFolder) -> None:
        self._id, self._config, self._folder = manifest.id, manifest.config, folder
        store = self._config.mlruns
        if not (given := os.environ.get("MLFLOW_TRACKING_URI")):
            store.mkdir(parents=True, exist_ok=True)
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
        self._parent = self._run("loop", folder.root.name, {}).run_id
        settings = flat(self._config.model_dump(mode="json", exclude={"distributions"}))
        fixed = {key: value for key, value in settings.items() if key not in CHANGEABLE}
        self._log(
            self._parent,
            params=fixed | {"data_fingerprint": manifest.data_fingerprint},
            tags={key: settings[key] for key in CHANGEABLE}
            | {"folder": folder.root}
            | {f"version.{name}": each for name, each in manifest.versions[-1].items()},
        )

    def log(self, summary: Summary) -> Iterator[None]:
        """Yields as each part is taken."""
        for iteration in summary.iterations[self._logged :]:
            self._log_iteration(
                iteration, sum(summary.iterations[each].frames for each in iteration.training.batches)
            )
            self._logged += 1
            yield
        self._log_summary(summary)

    def _log_iteration(self, iteration: Iteration, frames: int) -> None:
        index, model = iteration.index, self._folder.iteration(iteration.index)
        name = f"{self._folder.root.name} iteration {index}"
        child = self._run(str(index), name, {"mlflow.parentRunId": self._parent})
        if child.status in ("FINISHED", "FAILED"):
            return
        if iteration.failure:
            self._log(child.run_id, tags={"failure": iteration.failure})
            self._client.set_terminated(child.run_id, "FAILED")
            return
        decision = load(model.decision, Decision)
        metrics = _metrics(load(model.evaluation("mined"), Evaluation))
        metrics |= iteration.model_dump(
            include={"accepted", "kept", "champion_ap50", "judged_gain", "skipped_frames"}
        )
        metrics["control_ap50"] = iteration.control_ap50 if index else iteration.mined_ap50
        params = {
            "iteration": index,
            "tuner": decision.tuner,
            "real_share": decision.real_share,
            "undamaged_share": decision.undamaged_share,
            "steps": iteration.training.steps,
            "rendered_frames": frames,
        }
        self._log(child.run_id, metrics, params | _params(decision), step=index)
        self._log(self._parent, metrics, step=index)
        for number, path in enumerate(model.trials()):
            objective = load(path, Trial).ap50
            self._log(child.run_id, {f"trial/{key}/ap50": ap for key, ap in objective.items()}, step=number)
        for picture in map(model.picture, ("batch", "mined_pr_curves")):
            if picture.exists():
                self._client.log_artifact(child.run_id, picture)
        self._client.log_artifact(child.run_id, model.failures("mined") / WORST)
        self._client.log_artifacts(child.run_id, model.failures("mined"), model.failures("mined").name)
        self._client.set_terminated(child.run_id)

    def _log_summary(self, summary: Summary) -> None:
        self._log(self._parent, tags={"start": summary.start.model} if summary.start else {})
        if summary.status == "running":
            self._client.update_run(self._parent, _STATUSES["running"])
            return
        logged = self._client.get_run(self._parent).data.metrics
        for role, verdict in (("mined", summary.mined), ("sealed", summary.sealed)):
            if verdict:
                new = {
                    key: value for key, value in _verdict(role, verdict).items() if logged.get(key) != value
                }
                self._log(self._parent, new, step=len(summary.iterations) - 1)
        self._client.log_text(self._parent, summary.model_dump_json(indent=1), self._folder.summary.name)
        self._client.set_terminated(self._parent, _STATUSES[summary.status])

    def _run(self, part: str, name: str, tags: dict[str, str]) -> Any:
        key = f"{self._id}/{part}"
        if found := self._client.search_runs([self._experiment], f"tags.crackloop = '{key}'"):
            return found[0].info
        if caveat := self._config.caveat:
            name, tags = f"{name} [{caveat}]", tags | {"caveat": caveat}
        return self._client.create_run(
            self._experiment, tags=tags | {"crackloop": key}, run_name=name[:250]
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


def metric_word(tag: str) -> str:
    """A user's tag as one level of a metric name. A digest keeps tags apart that lose characters."""
    plain = re.sub(r"[^\w -]", "_", tag)[:60]
    return plain if plain == tag else f"{plain}_{hashlib.sha256(tag.encode()).hexdigest()[:6]}"


def _metrics(evaluation: Evaluation) -> dict[str, float | None]:
    metrics: dict[str, float | None] = {}
    for score in (evaluation, *evaluation.slices):
        tags = [metric_word(tag) for tag in (score.structure, score.surface) if tag]
        levels = ["slice" if len(tags) == 2 else score.kind, *tags] if tags else []
        figures = {name: getattr(score, name) for name in (_FIGURES if tags else (*_FIGURES, *_SCREENING))}
        figures |= dict(zip(("ap50_low", "ap50_high"), score.intervals.get("ap50", ()), strict=False))
        figures |= {f"errors/{kind}": count for kind, count in score.errors.items() if len(tags) < 2}
        metrics |= {"/".join([*levels, name]): value for name, value in figures.items()}
    return metrics


def _params(decision: Decision) -> dict[str, object]:
    """Plain numbers, which MLflow can sort and plot."""
    params: dict[str, object] = {}
    distributions = decision.distributions
    for surface, share in shares(distributions).items():
        params[f"{surface}.share"] = round(share, 3)
        params |= {
            f"{surface}.scene.{metric_word(name)}": each
            for name, each in decision.scene_weights[surface].items()
        }
        for name in PARAMETERS:
            value = getattr(distributions[surface], name)
            ends = zip((".min", ".max"), value, strict=True) if isinstance(value, tuple) else [("", value)]
            params |= {f"{surface}.{name}{end}": number for end, number in ends}
    return params


def _verdict(role: str, verdict: Verdict) -> dict[str, float | None]:
    gain = verdict.gain
    low, high = gain.interval if gain and gain.interval else (None, None)
    figures = {"champion_ap50": verdict.champion.ap50, "control_ap50": verdict.control.ap50}
    figures |= {"gain": gain.ap50 if gain else None, "gain_low": low, "gain_high": high}
    return {f"{role}/{name}": value for name, value in figures.items()}
