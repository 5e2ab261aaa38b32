"""A model of a store: one post at a time, in dictionaries. It imports nothing from the product."""

from dataclasses import dataclass, replace

PROFILE_FIELDS = "followers", "friends", "description"
FOR_GOOD = float("inf")


@dataclass
class Kept:
    id: str
    author: str
    at: int
    text: str = ""
    topics: frozenset = frozenset()
    edit: int = 0
    count: int | None = None
    original: str | None = None
    original_author: str | None = None
    is_by_text: bool = False
    """An `RT @name:` row, from which a store cannot tell `original` or `original_author` by itself."""
    erased: bool = False


class Reference:
    def __init__(self, topics):
        self.topics = dict(topics)
        self.posts, self.waiting, self.first_ids = {}, {}, {}
        self.deleted, self.purged, self.cut_off = set(), set(), set()
        self.noticed = set()  # deleted by name, and not along with a suspended account
        self.known_texts = set()  # of the posts above, those whose text the store saw while they were dead
        self.removed, self.known_handles = {}, set()
        self.profiles, self.unsure_profiles = {}, set()
        self.labels, self.labelled = {}, {}
        self.purged_before = self.expired_before = 0

    @property
    def dead(self):
        return self.deleted | self.cut_off

    def matching(self, text):
        return frozenset(name for name, word in self.topics.items() if word in text.split())

    def see(self, post, later_id=None, profile=None, text_to_match=None):
        post = replace(post, topics=self.matching(text_to_match or post.text))
        cutoff = max(self.purged_before, self.expired_before)
        if later_id and post.at >= cutoff:
            self.link_edit(later_id, post.id, post.at)
        if profile and post.topics:
            self.known_handles.add(post.author)
            for name in PROFILE_FIELDS:
                self.see_field((post.author, name), (profile.as_of, getattr(profile, name)))
        self.keep(post, cutoff)

    def link_edit(self, later_id, first_id, at):
        self.first_ids[later_id] = first_id, at
        if later_id in self.deleted:
            self.delete(first_id, is_purge=later_id in self.purged)

    def see_field(self, key, dated_value):
        if dated_value[1] is not None:
            self.profiles[key] = max(dated_value, self.profiles.get(key, dated_value))

    def keep(self, post, cutoff):
        is_original = post.topics and not post.original
        is_removed = post.at <= self.removed.get(post.author, -1)
        if is_removed:
            if is_original:
                self.deleted.add(post.id)
        elif post.at < cutoff:
            if is_original and post.at < self.purged_before:
                self.cut_off.add(post.id)
        elif post.id not in self.dead and (post.topics or post.edit):
            kept = self.posts.get(post.id) or self.waiting.pop(post.id, replace(post))
            kept.topics |= post.topics
            if post.edit >= kept.edit:
                kept.text, kept.edit = post.text or kept.text, post.edit
            if not post.original:
                kept.count = max(kept.count, post.count)
            (self.posts if kept.topics else self.waiting)[post.id] = kept
        is_only_too_old = self.purged_before <= post.at < cutoff and not is_removed
        if is_original and post.id in self.dead and not is_only_too_old:
            self.known_texts.add(post.id)
        self.erase_copies()

    def delete(self, post_id, *, is_purge=False, is_suspension=False):
        post_id = self.first_ids.get(post_id, [post_id])[0]
        self.deleted.add(post_id)
        if not is_suspension:
            self.noticed.add(post_id)
        if is_purge:
            self.purged.add(post_id)
        self.waiting.pop(post_id, None)
        if self.posts.pop(post_id, None):
            self.known_texts.add(post_id)
            if not is_suspension:
                self.labels.pop(post_id, None)
        self.erase_copies()

    def remove(self, author, until):
        self.removed[author] = max(until, self.removed.get(author, -1))
        for post_id, post in (self.posts | self.waiting).items():
            if post.author == author and post.at <= until:
                self.delete(post_id, is_suspension=True)
        self.erase_copies()

    def expire(self):
        cutoff = max(self.purged_before, self.expired_before)
        old = {post_id: post for post_id, post in self.posts.items() if post.at < cutoff}
        for post_id, post in old.items():
            del self.posts[post_id]
            if post.at < self.purged_before and not post.original:
                self.cut_off.add(post_id)
                self.known_texts.add(post_id)
        self.waiting = {key: post for key, post in self.waiting.items() if post.at >= cutoff}
        self.first_ids = {key: first for key, first in self.first_ids.items() if first[1] >= cutoff}
        self.erase_copies(old)

    def erase_copies(self, also_of=()):
        dead = self.dead
        for post in self.posts.values():
            if not (post.original and post.text):
                continue
            is_dead = post.original in dead and (not post.is_by_text or post.original in self.known_texts)
            is_named = not post.is_by_text or post.original_author in self.known_handles
            is_removed = is_named and post.at <= self.removed.get(post.original_author, -1)
            if post.erased or is_dead or is_removed or post.original in also_of:
                post.text, post.erased = "", True

    def set_topic(self, name, word):
        texts = {post_id: self.text_of(post) for post_id, post in self.posts.items()}
        self.topics = {key: each for key, each in (self.topics | {name: word}).items() if each}
        for post_id, text in texts.items():
            post = self.posts[post_id]
            if text or not word:
                post.topics = post.topics - {name} | (self.matching(text or "") & {name})
            if not post.topics:
                del self.posts[post_id]
                self.unsure_profiles.add(post.author)  # Its counts go back to those of its other posts.

    def label(self, post, note):
        self.labels[post.id] = note
        self.labelled[post.id] = post

    def must_lose_label(self, post):
        is_purged = post.id in self.purged or self.removed.get(post.author) == FOR_GOOD
        return is_purged or post.at < self.purged_before

    def kept_labels(self):
        return {
            key: note for key, note in self.labels.items() if not self.must_lose_label(self.labelled[key])
        }

    def sure_labels(self):
        """A label may or may not outlast a deletion that came while its post was away."""
        return {key: note for key, note in self.kept_labels().items() if key not in self.noticed}

    def absorb(self, other):
        """A merge: the other's posts and deletions count as read here, but its cut-off does not."""
        self.known_handles |= other.known_handles
        self.known_texts |= other.known_texts & other.deleted
        for key, dated_value in other.profiles.items():
            self.see_field(key, dated_value)
        self.labels |= other.kept_labels()
        self.labelled |= other.labelled
        for later_id, (first_id, at) in other.first_ids.items():
            self.link_edit(later_id, first_id, at)
        for post_id in other.deleted:
            self.delete(post_id, is_purge=post_id in other.purged)
        for author, until in other.removed.items():
            self.remove(author, until)
        for post in (other.posts | other.waiting).values():
            self.keep(replace(post, erased=False), self.purged_before)
        unshared = self.topics.keys() ^ other.topics.keys()
        self.topics |= other.topics
        for post in self.posts.values():
            post.topics |= self.matching(self.text_of(post) or "") & unshared

    def text_of(self, post):
        if post.is_by_text:
            return post.text or None
        if post.original in self.dead:
            return None
        return self.posts.get(post.original, post).text or None
