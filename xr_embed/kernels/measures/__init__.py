"""Measures that noise has too: entropies, recurrence, analogues and local dimension."""
