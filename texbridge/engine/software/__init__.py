"""What only a software renderer needs. A GPU never comes here."""
