"""The routes of the API. `web/api.py` decides which guard each module is behind."""
