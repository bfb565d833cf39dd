"""Whether one series drives another: transfer entropy and its tests."""
