"""What drives what: transfer entropy and cross-mapping."""
