"""Surrogates, and the tests that rest on them: nonlinearity, trends and cross-mapping."""
