"""Where MLflow keeps its data, and its web interface."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from loop.errors import UsageError

QUIET = {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true"}

_FOR_THE_SERVER = {
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "PATH": "",  # if it finds `docker`, it asks the daemon for its assistant's old containers, to remove them
}
_FIRST_PAGE = "#/experiments?workflowType=machine_learning"  # its own is laid out for language models
_FOR_THE_CLIENT = {
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",  # its warnings quote the URI, with any password
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}


def quieten_client() -> None:
    """MLflow reads these when it is imported."""
    os.environ.update(QUIET | _FOR_THE_CLIENT)
    # By default it retries for minutes. The mirror tries again anyway.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "30")


def database(mlruns: Path) -> Path:
    return mlruns.resolve() / "mlflow.db"


def store_uri(mlruns: Path) -> str:
    return f"sqlite:///{database(mlruns)}"


def serve_ui(mlruns: Path, port: int) -> NoReturn:
    """Becomes MLflow's server. It has no login, so it listens on loopback only."""
    if not database(mlruns).exists():
        raise UsageError(f"{database(mlruns)}: no such file; start where the run started, or give --mlruns")
    print(f"MLflow: http://127.0.0.1:{port}/{_FIRST_PAGE} (Ctrl-C stops it)", file=sys.stderr, flush=True)
    server = [sys.executable, "-P", "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", str(port)]
    store = ["--backend-store-uri", store_uri(mlruns), "--no-serve-artifacts", "--workers", "1"]
    os.chdir(mlruns)  # MLflow's own default folders then land in the store
    os.execve(sys.executable, server + store, os.environ | QUIET | _FOR_THE_SERVER)
