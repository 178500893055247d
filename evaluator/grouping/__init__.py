"""Which photos show the same wall, and which role each such group has."""
