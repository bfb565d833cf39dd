"""The models: each is a `Forecaster`."""
