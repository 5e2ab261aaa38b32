"""Ways to run credstream and what it needs. Not installed with the product."""
