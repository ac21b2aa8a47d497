"""Runs Python plugins for Churten, through the user's own ansible-core."""
