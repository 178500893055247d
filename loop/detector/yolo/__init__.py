"""Drives ultralytics. Imported by the worker process only."""
