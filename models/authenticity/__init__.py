"""`authenticity`: whether an account is genuine, and not automated or bought, from its profile and posts."""
