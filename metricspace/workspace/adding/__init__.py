"""Bringing a user's files in."""
