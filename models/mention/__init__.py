"""`next_mention_verified`: whether the author's next mention goes to a verified account (Kyriazidou)."""
