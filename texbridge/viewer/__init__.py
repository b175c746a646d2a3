"""The window that shows a tensor."""
