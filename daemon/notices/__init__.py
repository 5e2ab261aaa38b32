"""Notices to chat, e-mail or a webhook, for --notify and --watch. `roles/notify.py` runs them.

`finding` puts each new event into the store's outbox. `sending` takes them from there to one receiver,
through apprise, as the text that `messages` builds. `options` checks what the user gave.
"""
