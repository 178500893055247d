"""Presets, default distributions and built-in scenes, read through importlib.resources."""
