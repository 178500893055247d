"""Reads labelled photos in the layouts that users have. It never writes to them."""
