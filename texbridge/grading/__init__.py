"""`tb.grade`, and the batches of files that it shares with the command line."""
