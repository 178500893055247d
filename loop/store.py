"""Where MLflow keeps its data, and its web interface."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from loop.errors import UsageError

QUIET = {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true", "MLFLOW_LOGGING_LEVEL": "WARNING"}


def database(mlruns: Path) -> Path:
    return mlruns.resolve() / "mlflow.db"


def store_uri(mlruns: Path) -> str:
    return f"sqlite:///{database(mlruns)}"


def serve_ui(mlruns: Path, port: int) -> NoReturn:
    """Becomes MLflow's server. It has no login, so it listens on loopback only."""
    if not database(mlruns).exists():
        raise UsageError(f"{database(mlruns)}: no such file; start where the run started, or give --mlruns")
    print(f"MLflow: http://127.0.0.1:{port} (Ctrl-C stops it)", file=sys.stderr, flush=True)
    server = [sys.executable, "-P", "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", str(port)]
    store = ["--backend-store-uri", store_uri(mlruns), "--no-serve-artifacts", "--workers", "1"]
    os.chdir(mlruns)  # MLflow's own default folders then land in the store
    os.execve(
        sys.executable, server + store, os.environ | QUIET | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    )
