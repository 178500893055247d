"""Cameras, light and what a drone records."""
