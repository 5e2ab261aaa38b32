"""Follows X's filtered stream. Start at `source`, which starts the threads.

`stream` keeps the connection open and hands each line to the `receiver`, which writes it to the `spool` on
disk. `forwarding` sends the spooled lines to the bus, and `purging` erases from those that still wait.
`rules` turns topics into X's rules, `budget` limits the cost, and `search` fetches the past and fills gaps,
where `coverage` shows that posts are missing. `compliance` learns of deletions through X's batch `jobs`.
`client`, `errors` and `timing` serve all requests.
"""
