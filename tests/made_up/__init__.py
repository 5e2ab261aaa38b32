"""Made-up test data. No account, post, address or fact check here is real.

Start with `tweets`, which builds single records, and `small_corpus`, which fills a store.
"""
