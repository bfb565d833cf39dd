"""Surrogates, and the tests of nonlinearity and of trends that rest on them."""
