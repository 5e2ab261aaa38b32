"""A batch's working copy of the posts and accounts that it has read or changed."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable

from msgspec import field

from .fields import FOREVER, HOUR, Network
from .post import DERIVED, Profile
from .records import Account, StoredPost, Totals
from .sums import RunningSums
from .values import Value


class PostRef(Value, array_like=True):
    id: str
    author_id: str
    created_at: int


class Changes(Value):
    """What one transaction changed, for the cleaner. It holds only ids, so it never needs erasing."""

    deleted: list[PostRef] = []
    accounts: list[str] = []
    """Every account that changed."""
    removed_ids: list[str] = field(name="buried", default_factory=list)
    """The ids of deleted posts, stored or not, and of removed accounts. Copies of their words must go."""
    copies: list[str] = []
    """Retweets that were given a copy of their original's content."""
    rejects: list[str] = []

    @classmethod
    def of(cls, several: Iterable["Changes"]) -> "Changes":
        """Joins several into one."""
        joined = cls()
        for changes in several:
            for name in cls.__struct_fields__:
                getattr(joined, name).extend(getattr(changes, name))
        return joined


_NOTHING = Totals()


class Workspace:
    """Every change goes through `mark_changed`, `put` or `drop`.

    Those keep each account's totals, the running sums and the list of changes in step with the records.
    """

    def __init__(
        self,
        read_posts: Callable[[Collection[str]], dict[str, StoredPost]],
        read_accounts: Callable[[Collection[str]], dict[str, Account]],
        read_copies: Callable[[str], list[StoredPost]],
        now: int,
    ) -> None:
        self._read_posts, self._read_accounts, self._read_copies = read_posts, read_accounts, read_copies
        self._posts: dict[str, StoredPost | None] = {}
        self._accounts: dict[str, Account] = {}
        self._sums = RunningSums()
        self.now = now
        self.stored_posts: dict[str, StoredPost] = {}
        self.stored_account_ids: set[str] = set()
        """What the store already had. Those records are replaced, and all others inserted."""
        self.changed_posts: dict[str, StoredPost | None] = {}
        self.changed_accounts: dict[str, Account] = {}
        self.deleted_accounts: list[Account] = []
        self.had_profile: set[str] = set()
        """The changed accounts that had more of a profile than a handle before."""
        self.changes = Changes()
        self.volume: Counter[tuple[Network | None, str, int]] = Counter()
        """The change in posts per network, topic and hour."""

    def load(self, post_ids: Iterable[str] = (), account_ids: Iterable[str] = ()) -> None:
        """Reads these records in one query each for posts and accounts, unless they are loaded already."""
        if missing := set(post_ids) - self._posts.keys():
            posts = self._read_posts(missing)
            self._posts.update(dict.fromkeys(missing))
            self._posts.update(posts)
            self.stored_posts.update(posts)
        if missing := set(account_ids) - self._accounts.keys():
            accounts = self._read_accounts(missing)
            self._accounts.update({each: accounts.get(each) or Account(each, origins=0) for each in missing})
            self.stored_account_ids.update(accounts)

    def add_loaded(self, posts: Collection[StoredPost]) -> None:
        """Adds posts that the caller has read in this transaction, and loads their authors."""
        for post in posts:
            if post.id not in self._posts:
                self._posts[post.id] = self.stored_posts[post.id] = post
        self.load(account_ids=[post.author_id for post in posts if post.author_id])

    def post(self, post_id: str) -> StoredPost | None:
        """The record under this id, which may be a tombstone."""
        if post_id not in self._posts:
            self.load([post_id])
        return self._posts[post_id]

    def account(self, account_id: str) -> Account:
        """An unknown account gets an empty record, which is stored only after `mark_changed`."""
        if account_id not in self._accounts:
            self.load(account_ids=[account_id])
        return self._accounts[account_id]

    def copies_of(self, post_id: str) -> list[StoredPost]:
        """The retweets that hold a copy of this post's content."""
        self.add_loaded(self._read_copies(post_id))
        return [post for post in self._posts.values() if post and post.copy_of == post_id]

    def mark_changed(self, account: Account) -> None:
        """Marks an account as changed. Call it first: it takes the account's old values out of the sums."""
        if account.id not in self.changed_accounts:
            self._sums.count(account, -1)
            # The first revision is the time, so that it still rises if the account expires and comes back.
            account.revision = account.revision + 1 if account.revision else self.now
            self.changed_accounts[account.id] = account
            self.changes.accounts.append(account.id)
            if account.profile and account.profile.as_of:
                self.had_profile.add(account.id)

    def delete_account(self, account: Account) -> None:
        """Deletes the record of an account that has no posts, and that this batch does not change."""
        self.deleted_accounts.append(account)

    def put(self, post: StoredPost) -> None:
        previous, changes = self.post(post.id), self.changes
        post.row = previous.row if previous and post.author_id else None  # It may be another store's.
        if post == previous:
            return
        if post.author_id:
            if previous and previous.author_id:
                self._count(previous, -1)
            self._count(post, +1)
            if post.copy_of or post.written_by:
                changes.copies.append(post.id)
        else:
            self.drop(post.id)
        self._posts[post.id] = self.changed_posts[post.id] = post

    def drop(self, post_id: str) -> None:
        if previous := self.post(post_id):
            if previous.author_id:
                self._count(previous, -1)
                self.changes.deleted.append(PostRef(post_id, previous.author_id, previous.created_at))
            self._posts[post_id] = self.changed_posts[post_id] = None

    def finish_sums(self) -> RunningSums:
        """Returns how the running sums have changed. Call it once, after the last change."""
        for account in self.changed_accounts.values():
            self._sums.count(account, +1)
            account.idle_since = None if account.totals.posts else idle_since(account, self.now)
        return self._sums

    def _count(self, post: StoredPost, sign: int) -> None:
        """Adds a post to its author's totals and to the hourly volume (+1), or takes it out (-1)."""
        account = self.account(post.author_id)
        self.mark_changed(account)
        account.network = post.network
        account.origins |= post.origins
        originals = 0 if post.retweet_of else sign
        retweets = originals * (post.retweets or 0)
        totals = account.totals
        account.totals = Totals(totals.posts + sign, totals.originals + originals, totals.retweets + retweets)
        hour = post.created_at // HOUR
        for topic in post.topics:
            totals = account.topics.pop(topic, _NOTHING)
            if posts := totals.posts + sign:
                account.topics[topic] = Totals(
                    posts, totals.originals + originals, totals.retweets + retweets
                )
            self.volume[post.network, topic, hour] += sign
        if post.written_by:
            writer = self.account(post.written_by)
            self.mark_changed(writer)
            count_copy(writer, post, sign)


def count_copy(writer: Account, retweet: StoredPost, sign: int) -> None:
    """Counts a retweet for the account that it names, which may be all that is known of that account."""
    writer.copies += sign
    writer.network = writer.network or retweet.network
    handle, known = retweet.content.mentions[0].handle, writer.profile
    if sign < 0 or not handle or writer.same_as:
        return
    # Retweets may spell one handle in several ways. The choice must not depend on their order.
    if known is None or (known == Profile(0, known.handle) and handle < (known.handle or "")):
        writer.keep_only_handle(handle)
        if writer.id[0] == DERIVED:
            writer.awaits_id = True


def idle_since(account: Account, now: int) -> int | None:
    """The time from which retention counts an account that has no posts. None if its record must stay."""
    if account.chore or account.gone_until == FOREVER:
        return None
    if account.copies:  # Retweets name it, so retention takes only what a real profile added.
        return (account.profile.as_of or None) if account.profile else None
    if account.same_as or account.gone_until >= 0:
        return now
    return account.profile.as_of if account.profile else 0
