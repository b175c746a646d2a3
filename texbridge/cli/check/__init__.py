"""`texbridge check`: each kind of work, on the user's own driver, against known answers."""
