"""The HTTP server: health and metrics for every role, and the JSON API and the pages for `serve`.

Start with `server.py`. `api.py` mounts the `routes/`, which `api_guard.py` protects and `query_runner.py`
runs. The page is in `static/`, from `app.js` on. `report.py` writes its views to a file.
`monitoring/` has the routes for operators.
"""
