"""The rules of ingest: what each kind of event does to the stored posts and accounts.

An ordinary post takes `apply_sighting`, `merge_profile`, `merge_post` and `_add`. The rest makes deletions
hold whatever the order of the events. It uses four terms:

- A tombstone is a deleted post's id, kept so that the post cannot be stored again.
- A copy is the original's content, kept in a retweet that came without its original.
- A stand-in is the id that is derived for an account known only by its handle, or for a post known only
  from a text that starts `RT @name:`.
- A withdrawal is a deletion that a live source reports. It spares whatever an archive also holds.
"""

from collections.abc import Collection, Iterable
from typing import Literal

from msgspec import structs

from .events import AccountRemoval, Deletion, Event, ProfileSeen, RetweetCount, Sighting
from .fields import DAY, Network
from .merging import (
    as_retweet,
    copied_id,
    earliest_badge,
    merge_posts,
    merge_profiles,
    original_id,
    set_profiles,
    to_stored,
)
from .origins import (
    ARCHIVED,
    COLLECTED,
    EARLIER,
    EXPIRED,
    EarlierOrigins,
    Origin,
    is_only_collected,
    resolved_origins,
)
from .post import DERIVED, UNKNOWN_POST, Post, Profile, handle_id
from .records import UNDATED, Account, StoredPost
from .references import referred_accounts, without_purged
from .workspace import Workspace

Outcome = Literal["stored", "duplicate", "off_topic", "too_old"]

_EDIT_WINDOW = DAY
"""Every edit of a post is dated within this time of its first version."""


class Batch:
    """Applies events to the records in a `Workspace`. The caller saves the workspace afterwards."""

    def __init__(
        self,
        work: Workspace,
        purged_before: int,
        expired_before: int = 0,
        earlier: EarlierOrigins | None = None,
        has_purged_accounts: bool = False,
    ) -> None:
        """Posts and profiles older than either time are refused.

        `purged_before` is permanent. `expired_before` holds only while a retention period is set.
        """
        self.work = work
        self._earlier = earlier or {}
        self._has_purged_accounts = has_purged_accounts
        self._purged_before = purged_before
        self.cutoff = max(purged_before, expired_before)

    def prefetch(self, events: Iterable[Event]) -> None:
        """Reads in bulk the records that these events will need."""
        post_ids: list[str] = []
        account_ids: list[str] = []
        deleted_ids: list[str] = []
        for event in events:
            if isinstance(event, Sighting):
                post = event.post
                post_ids.append(post.id)
                account_ids.append(post.author_id)
                if post.later_ids:
                    post_ids += post.later_ids
                if post.retweet_of and (post.text or post.network == "bluesky"):
                    post_ids.append(copied_id(post.retweet_of, post.text) or post.retweet_of)
                    if writer := post.mentions and post.mentions[0].id_on(post.network):
                        account_ids.append(writer)
                if self._has_purged_accounts:
                    account_ids += referred_accounts(post.content, post.retweet_of, post.network)
                if post.created_at < self._purged_before and post.profile and post.profile.handle:
                    post_ids.append(original_id(post.profile.handle, post.text))
            elif isinstance(event, Deletion | RetweetCount):
                post_ids.append(event.post_id)
                if isinstance(event, Deletion) and not event.only_if_collected:
                    deleted_ids.append(event.post_id)
                if event.author_id:
                    account_ids.append(event.author_id)
            elif isinstance(event, ProfileSeen | AccountRemoval):
                account_ids.append(event.account_id)
        self.work.load(post_ids, account_ids)
        self.prefetch_stand_ins(list(filter(None, map(self.work.post, deleted_ids))))

    def prefetch_stand_ins(self, posts: Collection[StoredPost]) -> None:
        """Reads in bulk the records that deleting these posts will need."""
        self.work.load(account_ids=[post.author_id for post in posts if post.is_live])
        self.work.load([each for post in posts for each in self._stand_in_ids(post)])

    def apply_sighting(self, sighting: Sighting, origin: Origin) -> Outcome:
        """Stores a post that a source has seen, with its author's profile. Returns what became of it."""
        post, seen = sighting.post, to_stored(sighting, origin)
        if post.later_ids:
            self._link_edits(post)
        if not seen.topics:
            if post.later_ids:
                return self.apply_off_topic_edit(seen)
            # Bluesky sends the whole network's edits and reposts, each after the post that it is about.
            about = None
            if post.is_repost:
                about = self.resolve(post.retweet_of)
            elif post.edit:
                about = self.resolve(post.id)
            if not (about and about.is_live):
                return "off_topic"
            seen.topics = about.topics
        if post.profile:
            self.merge_profile(post.author_id, post.network, post.profile, origin)
        return self.merge_post(seen, post.profile.handle if post.profile else None)

    def merge_post(self, seen: StoredPost, handle: str | None = None) -> Outcome:
        """Stores a live post, or merges it with the stored one of the same id. It may modify `seen`.

        `handle` is the author's as the post gave it, since the account of a refused post may have none.
        """
        account = self.work.account(seen.author_id)
        is_removed = seen.created_at <= account.removed_until
        if account.same_as:
            seen.author_id = account.same_as
            is_removed |= seen.created_at <= self.work.account(account.same_as).removed_until
        known = self.resolve(seen.id)
        if is_removed or seen.created_at < self.cutoff:
            return self._refuse(seen, known, is_removed, handle)
        if seen.created_at <= account.withdrawn_until and self.is_collected(seen):
            return "duplicate"
        if seen.copy_of and not self.is_collected(seen):
            self._remove_network_tombstone(seen.copy_of)
        if seen.written_by:
            seen = self.with_real_writer(seen)
        if (seen.copy_of or seen.written_by) and self.must_erase(seen):
            seen = as_retweet(structs.replace(seen, erased=True))
        if self._has_purged_accounts:
            seen = without_purged(seen, self.work.account)
        if known is None or not known.author_id:
            return self._add(seen, known)
        if not _may_be_same_account(known.author_id, seen.author_id):
            return "duplicate"  # the id belongs to another account's post
        self.work.put(merge_posts(known, seen))
        # The ledger counts only top-level posts, so one that was only embedded so far is new to it.
        return "duplicate" if known.top_level else "stored"

    def merge_profile(
        self, account_id: str, network: Network | None, profile: Profile, origins: int = ARCHIVED
    ) -> None:
        """Keeps the newest known value of each field."""
        account = self.work.account(account_id)
        if profile.as_of <= account.removed_until:
            if network and profile.handle:  # The removal may have come before anything told the handle.
                self._remove_stand_in(account, handle_id(network, profile.handle))
            return
        if profile.as_of < self.cutoff:
            return
        if profile.as_of <= account.withdrawn_until and is_only_collected(origins, network, self._earlier):
            return
        if account.same_as:
            self.merge_profile(account.same_as, network, profile, origins)
            return
        known, old_handle = account.profiles, account.handle_key
        merged = merge_profiles(known, profile)
        badge = earliest_badge(account.badge, profile.as_of, profile.verified)
        has_new_origin = origins & ~account.origins
        if merged != known or badge is not account.badge or has_new_origin:
            self.work.mark_changed(account)
            account.origins |= origins
            account.network, account.badge = network, badge
            set_profiles(account, merged)
            if account_id[0] == DERIVED and account_id == account.handle_id:
                account.awaits_id = True
        if old_handle and profile.handle and profile.handle.lower() != old_handle:
            self.add_former_handles(account, [old_handle, profile.handle.lower()])

    def add_former_handles(self, account: Account, handles: Iterable[str]) -> None:
        former = tuple(
            sorted(each for each in {*account.former_handles, *handles} if each != account.handle_key)
        )
        if former != account.former_handles:
            self.work.mark_changed(account)
            account.former_handles = former

    def with_real_writer(self, copy: StoredPost) -> StoredPost:
        """Gives a retweet the real id of the account that it names by handle, if that id is known."""
        real_id = copy.written_by and self.work.account(copy.written_by).same_as
        if not real_id:
            return copy
        first, *others = copy.content.mentions
        mentions = structs.replace(first, account_id=real_id), *others
        return as_retweet(structs.replace(copy, content=structs.replace(copy.content, mentions=mentions)))

    def drop_purged_references(self, posts: Collection[StoredPost]) -> None:
        """Takes the references to purged accounts out of posts that the caller has read from the store."""
        account_ids = []
        for post in posts:
            account_ids += referred_accounts(post.content, post.retweet_of, post.network or "x")
        self.work.load(account_ids=account_ids)
        changed = [post for post in posts if without_purged(post, self.work.account) != post]
        self.work.add_loaded(changed)
        for post in changed:
            self.work.put(without_purged(post, self.work.account))

    def apply_retweet_count(self, event: RetweetCount) -> None:
        known = self.resolve(event.post_id)
        if known and known.is_live and not known.retweet_of:
            spread_at = event.as_of if event.count else None
            seen = structs.replace(known, retweet_count=event.count, spread_at=spread_at)
            self.work.put(merge_posts(known, seen))

    def delete(self, event: Deletion) -> None:
        known = self.resolve(event.post_id)
        if event.only_if_stored and not known:
            return
        if event.only_if_collected and self._is_in_archive(known.id if known else event.post_id):
            return
        if event.may_return:
            if known and known.is_live:
                self.remove_without_tombstone(known)
                self.work.changes.removed_ids.append(known.id)
                if not event.only_if_collected:
                    self.work.changes.removed_ids += self._stand_in_ids(known)
        else:
            self.put_tombstone(event.post_id, self.work.now, is_withdrawn=event.only_if_collected)

    def is_collected(self, record: StoredPost | Account) -> bool:
        """Whether it came only from a live source, so that the network may withdraw it."""
        return is_only_collected(record.origins, record.network, self._earlier)

    def _is_in_archive(self, post_id: str) -> bool:
        """Whether an archive holds the post's words, in the post itself or as the copy in a retweet."""
        post = self.work.post(post_id)
        if post and (post.is_live or post.written_by) and not self.is_collected(post):
            return True
        return not all(map(self.is_collected, self.work.copies_of(post_id)))

    def _remove_network_tombstone(self, post_id: str) -> None:
        """Removes the network's tombstone, which would hide the words that an archive's retweet holds."""
        post = self.resolve(post_id)
        if post and post.is_withdrawn:
            self.work.drop(post.id)

    def put_tombstone(
        self, post_id: str, dated: int = UNDATED, *, is_withdrawn: bool = False, is_expired: bool = False
    ) -> None:
        """Replaces a post with a tombstone, which keeps the post from being stored again.

        Retention removes a `dated` tombstone like a post of that date. An undated one stays for good.
        If the network has withdrawn the post, and the user did not name it, an archive may still bring it.
        """
        known = self.resolve(post_id)
        origins: int = EARLIER
        if is_withdrawn:
            origins = COLLECTED
        elif is_expired:
            origins = EXPIRED
        tombstone = StoredPost(
            known.id if known else post_id, created_at=dated, deleted=True, origins=origins
        )
        if known and known.deleted:
            if _tombstone_rank(tombstone) > _tombstone_rank(known):
                self.work.put(tombstone)
            return
        if known and known.is_live:
            self._count_repost(known, -1)
            if not is_withdrawn:  # `RT @name:` rows come from archives, where the network has no say.
                self._tombstone_stand_ins(known, dated, is_expired=is_expired)
        self.work.put(tombstone)
        self.work.changes.removed_ids.append(tombstone.id)

    def _tombstone_stand_ins(
        self, post: StoredPost, dated: int, handle: str | None = None, *, is_expired: bool
    ) -> None:
        for stand_in_id in self._stand_in_ids(post, handle):
            self.put_tombstone(stand_in_id, dated, is_expired=is_expired)

    def _stand_in_ids(self, post: StoredPost, handle: str | None = None) -> list[str]:
        """The ids under which `RT @name:` rows know this post. Their tombstones erase the rows' copies."""
        if not post.is_live or post.network != "x" or post.retweet_of or not post.content.text.strip():
            return []
        author = self.work.account(post.author_id)
        handles = [handle, author.handle_key, *author.former_handles]
        return sorted({original_id(each, post.content.text) for each in handles if each})

    def remove_without_tombstone(self, post: StoredPost) -> None:
        """Removes a live post without a tombstone, so that it can be stored again later."""
        self._count_repost(post, -1)
        if post.reposts:
            self.work.put(StoredPost(post.id, created_at=post.created_at, reposts=post.reposts))
        else:
            self.work.drop(post.id)

    def expire(self, post: StoredPost) -> None:
        """Removes a record that is older than the cut-off.

        The cut-off itself keeps the post from returning.
        """
        if not post.is_live:
            self.work.drop(post.id)
        elif post.created_at < self._purged_before and not post.retweet_of:
            # A later retweet may carry its text, which the tombstone then erases.
            self.put_tombstone(post.id, is_expired=True)
        elif post.edit:
            self.put_tombstone(post.id, post.created_at + _EDIT_WINDOW, is_expired=True)
        else:
            self.work.drop(post.id)
            self.work.changes.removed_ids += post.id, *self._stand_in_ids(post)

    def remove_account(self, event: AccountRemoval) -> None:
        """Hides an account at once. Its posts may be many, so maintenance deletes them in steps."""
        account = self.work.account(event.account_id)
        if event.until <= account.removed_until or (event.only_if_stored and not account.revision):
            return
        if event.only_if_collected:
            self._withdraw_account(account, event.until)
            return
        self.work.mark_changed(account)
        self.work.changes.removed_ids.append(account.id)
        account.removed_until, account.chore = event.until, "remove"
        if account.same_as:
            self.remove_account(AccountRemoval(account.same_as, event.until))
        elif account.id[0] == DERIVED:
            account.awaits_id = True  # If it stands for a handle, the real account must go when it comes.
        if account.handle_id:
            self._remove_stand_in(account, account.handle_id)
        for handle in account.former_handles:
            stand_in = self.work.account(handle_id(account.network or "x", handle))
            if stand_in.same_as == account.id:  # Otherwise somebody else may have that handle now.
                self._remove_stand_in(account, stand_in.id)
        _forget_profiles(account, event.until)

    def _remove_stand_in(self, removed: Account, stand_in_id: str) -> None:
        """Removes the account's stand-in too, so that a table with only handles cannot bring it back."""
        stand_in = self.work.account(stand_in_id)
        if stand_in.removed_until < removed.removed_until and stand_in.same_as in (None, removed.id):
            self.join_accounts(stand_in, self.work.account(removed.same_as or removed.id))
            self.remove_account(AccountRemoval(stand_in.id, removed.removed_until))

    def _withdraw_account(self, account: Account, until: int) -> None:
        """Has maintenance delete the account's collected posts. Its profile stays if an archive has it."""
        self.work.mark_changed(account)
        account.withdrawn_until = max(account.withdrawn_until, until)
        if account.chore != "remove":
            account.chore = "withdraw"
        if not resolved_origins(account.origins, account.network, self._earlier) & ~COLLECTED:
            self.work.changes.removed_ids.append(account.id)
            _forget_profiles(account, until)

    def join_accounts(self, by_handle: Account, real: Account) -> None:
        """Makes the account that was known only by its handle an alias of `real`.

        Maintenance moves its posts over in steps.
        """
        self.work.mark_changed(by_handle)
        by_handle.same_as, by_handle.awaits_id = real.id, None
        by_handle.chore = by_handle.chore or "move"
        profiles = by_handle.profiles
        by_handle.forget_profile()
        for profile in profiles:
            self.merge_profile(real.id, by_handle.network, profile, by_handle.origins)
        self.remove_account(AccountRemoval(real.id, by_handle.removed_until))

    def must_erase(self, copy: StoredPost) -> bool:
        """Whether this retweet holds a copy of a deleted post, or of a post by a removed account."""
        if copy.copy_of and (original := self.resolve(copy.copy_of)) and original.deleted:
            return True
        if not copy.written_by:
            return False
        writer = self.work.account(copy.written_by)
        if copy.created_at <= writer.withdrawn_until and self.is_collected(copy):
            return True
        return copy.created_at <= writer.removed_until

    def erase_copy(self, copy: StoredPost) -> None:
        """Erases the other account's words from a retweet, or from an edit that waits for its post."""
        if copy.is_live:
            self.work.put(as_retweet(structs.replace(copy, erased=True)))
        else:
            self.put_tombstone(copy.id, self.work.now, is_withdrawn=self.is_collected(copy))

    def link_edit(self, later_id: str, first_id: str, dated: int) -> None:
        """Points the id of an edit at the post's first id, so that deleting any version deletes the post."""
        first, later = self.work.post(first_id), self.work.post(later_id)
        if later and later.is_withdrawn:
            self.delete(Deletion(first_id, only_if_collected=True))
        elif later and later.deleted:
            self.put_tombstone(first_id, later.created_at)
        elif later_id != first_id and not (first and first.edit_of) and not (later and later.edit_of):
            self.work.put(StoredPost(later_id, created_at=dated, edit_of=first_id))

    def resolve(self, post_id: str | None) -> StoredPost | None:
        """The record of a post, found by its first id or by the id of any edit."""
        post = self.work.post(post_id) if post_id else None
        if post and post.edit_of:
            return self.work.post(post.edit_of) or StoredPost(post.edit_of)
        return post

    def _add(self, seen: StoredPost, known: StoredPost | None) -> Outcome:
        """Stores a new post. `known` is whatever was remembered under its id before it came."""
        if known:
            if known.deleted and not known.is_withdrawn:
                # Its text may have been unknown until now.
                self._tombstone_stand_ins(seen, known.created_at, is_expired=known.is_expired)
                return "duplicate"
            if known.deleted and self.is_collected(seen):
                return "duplicate"
            seen.id, seen.reposts = known.id, known.reposts
            if known.written_by == seen.author_id:
                seen = merge_posts(_with_author(known), seen)
        self.work.put(seen)
        if seen.network == "bluesky":
            self._count_repost(seen, +1)
        return "stored"

    def _refuse(
        self, seen: StoredPost, known: StoredPost | None, is_removed: bool, handle: str | None
    ) -> Outcome:
        """Turns away a post that is too old, or whose author was removed."""
        if not is_removed and seen.created_at >= self._purged_before:
            return "too_old"
        # A retweet may hold a copy of its text, now or later. The tombstone gets that erased.
        if not seen.retweet_of and (not known or known.author_id in ("", seen.author_id)):
            dated = self.work.now if is_removed else UNDATED
            self.put_tombstone(seen.id, dated, is_expired=not is_removed)
            self._tombstone_stand_ins(seen, dated, handle, is_expired=not is_removed)
        return "duplicate" if is_removed else "too_old"

    def apply_off_topic_edit(self, seen: StoredPost) -> Outcome:
        """Handles an edit whose text matches no topic.

        The edit still replaces the text of the post's earlier version. If that has not come yet, the edit is
        stored without an author, and waits for it.
        """
        known, account = self.resolve(seen.id), self.work.account(seen.author_id)
        if known and known.is_live:
            return self.merge_post(seen)
        is_kept_out = seen.created_at < self.cutoff or seen.created_at <= account.removed_until
        if not (is_kept_out or (known and known.deleted)):
            seen.top_level = False
            seen.reposts = known.reposts if known else 0
            if known and known.written_by == seen.author_id:
                seen = merge_posts(_with_author(known), seen)
            if self._has_purged_accounts:
                seen = without_purged(seen, self.work.account)
            self.work.mark_changed(account)
            self.work.put(structs.replace(seen, author_id="", written_by=seen.author_id))
        return "off_topic"

    def _link_edits(self, post: Post) -> None:
        if post.created_at + _EDIT_WINDOW >= self.cutoff:
            for later_id in post.later_ids:
                self.link_edit(later_id, post.id, post.created_at + _EDIT_WINDOW)

    def _count_repost(self, post: StoredPost, sign: int) -> None:
        """Adds a Bluesky repost to its original's count (+1), or takes it away (-1)."""
        if post.network != "bluesky" or post.retweet_of in (None, UNKNOWN_POST, post.id):
            return
        assert post.retweet_of
        original = self.work.post(post.retweet_of) or StoredPost(post.retweet_of, created_at=post.created_at)
        if not original.deleted and not original.retweet_of and original.reposts + sign >= 0:
            spread_at = max(original.spread_at or 0, post.created_at) if sign > 0 else original.spread_at
            self.work.put(structs.replace(original, reposts=original.reposts + sign, spread_at=spread_at))


def _forget_profiles(account: Account, until: int) -> None:
    """Keeps only the fields of the account's profile that were seen after this time."""
    later = tuple(profile for profile in account.profiles if profile.as_of > until)
    if later:
        set_profiles(account, later)
    else:
        account.forget_profile()


def _tombstone_rank(tombstone: StoredPost) -> tuple[bool, bool, bool]:
    """A sort key for tombstones: whether one holds for archives, for other stores, and for good."""
    is_general = not tombstone.is_withdrawn
    return is_general, is_general and not tombstone.is_expired, tombstone.created_at == UNDATED


def _with_author(waiting_edit: StoredPost) -> StoredPost:
    return structs.replace(waiting_edit, author_id=waiting_edit.written_by, written_by=None)


def _may_be_same_account(account_id: str, other_id: str) -> bool:
    """Whether the two ids could name one account. An id derived from a handle could be anybody's."""
    return account_id == other_id or DERIVED in (account_id[0], other_id[0])
