"""Notices to chat, e-mail or a webhook, for --notify and --watch. `roles/notify.py` runs them.

`finding` puts each new event into the store's outbox. `sending` takes them from there to one receiver,
through apprise, in the words that `wording` gives them. `options` checks what the user gave.
"""
