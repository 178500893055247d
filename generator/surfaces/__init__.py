"""Tileable textures, procedural or from photos."""
