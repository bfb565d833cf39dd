"""The fits that models are made of, and the choice of their parameters."""
