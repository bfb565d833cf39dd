"""What no choice of coordinates changes: the Lyapunov exponent and the correlation dimension."""
