"""YOLO, in a subprocess and on staged copies."""
