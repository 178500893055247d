"""MLflow, as a view of the run folder."""

from loop.tracking.store import quieten_client

quieten_client()  # here, so that it comes before any import of MLflow
