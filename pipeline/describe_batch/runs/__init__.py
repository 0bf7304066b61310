"""A run from start to end: register, schedule, stop, publish; the local and Ray runners."""
