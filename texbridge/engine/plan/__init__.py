"""From a frozen description of a conversion to a list of passes. Nothing here calls GL."""
