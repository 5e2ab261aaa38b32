"""Four scores from one pass over a post's text: `text_trust`, `unconfirmed`, `checkworthy` and `stance`."""
