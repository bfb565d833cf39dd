"""What is learnt from the errors known at each origin: weights and distributions."""
