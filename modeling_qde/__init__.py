"""Estimate how hard a test item is from its text."""

__version__ = "0.1.0"
