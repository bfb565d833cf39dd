"""A smooth map of one step, learnt from a record, for forecasts and Lyapunov exponents."""
