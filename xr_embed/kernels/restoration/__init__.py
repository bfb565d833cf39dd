"""Noise taken out of a record, and its gaps filled. Both look ahead."""
