"""Scores predictions, and says where and how they fail."""
