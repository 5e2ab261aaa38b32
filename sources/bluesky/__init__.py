"""Follows Bluesky's Jetstream. Start at `source`, which starts the threads.

`stream` reads events from a `jetstream` connection onto the bus. `lookups` runs the background work that the
events call for: `profiles` fetches the authors' profiles and `takedowns` finds removed content, both from the
`appview` API, and `resyncs` handles accounts whose records were replaced. What the API's threads find waits
in the `outbox` until the stream's thread sends it.
"""
