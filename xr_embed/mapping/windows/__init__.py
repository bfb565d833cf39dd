"""Any method that reduces time, run on windows that slide along it."""
