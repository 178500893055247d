"""Failures and current distributions in, next distributions out."""
