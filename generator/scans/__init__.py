"""Photogrammetry scans: read once, mended, and stored at several levels of detail."""
