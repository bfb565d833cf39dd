"""Singular spectrum analysis."""
