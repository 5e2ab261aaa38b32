"""Ways to run credstream: Compose, Kubernetes, alerts and a dashboard. Not installed with the product.

`services` runs local servers for the tests, and `rebuild_bundle` trains the shipped models again.
"""
