"""Datasets in; metrics, slices and mined failures out. Takes predictions, never a model."""
