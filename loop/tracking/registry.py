"""Puts a finished run's models in MLflow's registry."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mlflow import pyfunc

from loop.lineage import champion_of
from loop.records import Summary
from loop.run_folder import ModelFolder, RunFolder


def register(client: Any, run_id: str, folder: RunFolder, summary: Summary) -> None:
    """Under the run's own name, so that a trial run cannot displace a night's champion."""
    assert summary.handover
    name = "crackloop-" + re.sub(r"[^\w.-]", "_", folder.root.name)[:200]
    models = {
        "champion": folder.iteration(champion_of(summary.iterations).index),
        "best": ModelFolder((folder.root / summary.handover.weights).parent),
    }
    for alias, model in models.items():
        if not model.exported.exists():
            continue
        if not client.search_registered_models(f"name = '{name}'"):
            client.create_registered_model(name)
        place = folder.relative(model.root)
        versions = client.search_model_versions(f"run_id = '{run_id}'")
        version = next(
            (each for each in versions if (each.name, each.tags.get("model")) == (name, place)), None
        )
        if not version:
            tags = {"model": place} | ({"caveat": summary.caveat} if summary.caveat else {})
            version = client.create_model_version(name, _logged(client, run_id, model, place), run_id, tags)
        client.set_registered_model_alias(name, alias, version.version)


def _logged(client: Any, run_id: str, model: ModelFolder, place: str) -> str:
    place = f"models/{place.replace('/', '_')}"
    with TemporaryDirectory(prefix="crackloop-") as scratch:
        # No requirements: it is loaded in crackloop's own environment.
        pyfunc.save_model(
            out := Path(scratch) / "model", "loop.field.registered", str(model.exported), pip_requirements=[]
        )
        client.log_artifacts(run_id, out, place)
    client.log_artifact(run_id, model.weights, place)
    return f"{client.get_run(run_id).info.artifact_uri}/{place}"
