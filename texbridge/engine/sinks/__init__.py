"""What a conversion writes. A sink binds its output one window at a time."""
