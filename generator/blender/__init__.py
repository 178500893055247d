"""Drives Blender. Imported by worker processes only."""
