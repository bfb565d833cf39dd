"""From a batch to its forecasts and scores, for any model."""
