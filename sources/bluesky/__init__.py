"""Follows Bluesky's Jetstream. Start at `source`, which reads a `jetstream` connection onto the bus.

In the background, `profiles` fetches the authors' profiles and `deletions` finds removed content, both from
the `appview` API. `timing` holds all waits.
"""
