"""Compares Churten with the reference on published roles. `tools/roles` starts it."""
