"""Scenes: what can crack, and where."""
