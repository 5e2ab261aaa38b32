"""The fields that a column can hold, and the headings that people and tools give them."""

import re
import unicodedata
from collections import defaultdict
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from ..formats.networks import KNOWN_NETWORKS
from .columns import (
    Clients,
    Column,
    Counts,
    Flags,
    Handles,
    Hashtags,
    Items,
    Languages,
    Links,
    Media,
    Mentions,
    Networks,
    Offsets,
    References,
    ShortTexts,
    Texts,
    TimesOfDay,
    Types,
)
from .dates import Dates
from .ids import AccountIds, Addresses, PostAddresses, PostIds


class Field(NamedTuple):
    """A column's parser, and the headings that suggest it."""

    kind: type[Column]
    headings: str
    """Separated by spaces, the best first. Variants that `normalised` or `_key` remove need no entry."""
    other_headings: str = ""
    """More headings, which have this meaning only on other networks than X and Bluesky."""


# A column goes to the first field that has its heading and that its values fit.
# fmt: off
_POST_FIELDS = {
    "id": Field(PostIds, """tweet_id status_id post_id uri id id_tweet message_id rest_id twitter_id tid
        content_id""", "comment_id cid msg_id mid video_id"),
    "text": Field(Texts, """text tweet_text full_text raw_content tweet content original_text raw_text
        original_tweet embedded_text rendered_content tweets message body post status_text text_content
        tweet_full_text texto texte contenido conteudo testo teks isi metin tuit inhalt beitrag nachricht
        mensaje publicacion contenu текст 正文 内容""",
        "selftext text_original text_display caption comment description desc 微博正文 微博内容 评论内容"),
    "title": Field(ShortTexts, "", "title headline spoiler_text"),
    "full_text": Field(Texts, "extended_tweet.full_text note_tweet.text full_text"),
    "created_at": Field(Dates, """tweet_created_at created_at timestamp_utc date_time created date timestamp
        created_time created_date date_created creation_date created_on created_utc publish_date published_at
        published posted_at posted posted_on posted_time date_posted tweeted_at time_posted utc_date utc_time
        date_utc utc created_ts posted_time_utc date_and_time time parsed_created_at timestamp_ms fecha data
        datum tanggal waktu tarih indexed_at zeitpunkt fecha_de_publicacion fecha_y_hora
        publish_time create_time published_date timestamp_share pub_date дата 发布时间 完整日期 日期"""),
    "time_of_day": Field(TimesOfDay, "time hour hora heure uhrzeit"),
    "utc_offset": Field(Offsets, "timezone"),
    "url": Field(Addresses, "tweet_url status_url permalink url link twitter_url article_url", "uri"),
    "chat": Field(ShortTexts, "", "chat_id channel_id peer_id chat channel chat_name channel_name"),
    "network": Field(Networks, "network platform page_type source_type"),
    "author_id": Field(AccountIds, """user_id user_did external_author_id id_user user_user_id user_rest_id
        uid did twitter_id 用户id user_hash user_id_hash""",
        "sender_id from_id user_channel_id.value channel_id chat_id facebook_id"),
    "handle": Field(Handles, """screen_name user_screen_name handle user_handle user_acct user_user_name
        twitter_handle user_name user original_author tweeter from usuario utilisateur konto
        nutzer benutzer nutzername benutzername cuenta compte autor auteur user_short_name
        user_id name""", "acct sender channel channel_name chat"),
    "name": Field(ShortTexts, """display_name user_display_name full_name user_full_name name
        user_name user nombre nome usuario autor auteur user_screen_name user_nickname user_full
        昵称 用户昵称""",
        "nickname sender_name channel_title channel_name chat_name"),
    "author_key": Field(ShortTexts, "user_id"),  # a name with spaces, or the like
    "followers": Field(Counts, "followers follower seguidores abonnes", "subscribers fans 粉丝数"),
    "friends": Field(Counts, "friends friend following followings follows followees", "关注数"),
    "statuses": Field(Counts, """statuses user_tweets total_tweets tweet_count status_count user_posts
        post_count updates twitter_tweets"""),
    "favourites": Field(Counts, """user_favourites user_favorites user_likes user_like favourites_count
        user_favourite"""),
    "listed": Field(Counts, "listed lists"),
    "account_created_at": Field(Dates, """user_timestamp_utc user_created_at user_created user_creation_date
        user_created_date user_user_created_at user_join_date join_date joined user_joined user_since
        user_created_ts"""),
    "verified": Field(Flags, "verified is_verified"),
    "verified_type": Field(ShortTexts, "verified_type"),
    "blue": Field(Flags, "is_blue_verified blue_verified"),
    "description": Field(ShortTexts, "description bio profile_description raw_description acctdesc"),
    "profile_link": Field(Links, """profile_expanded_url user.entities.url.urls user_url profile_url
        user_website user_urls"""),
    "location": Field(ShortTexts, "location reported_location"),
    "profile_image": Field(ShortTexts, "profile_image_url profile_image_url_https user_image"),
    "default_image": Field(Flags, "default_profile_image default_image"),
    "bio_length": Field(Counts, "description_length bio_length"),
    "is_retweet": Field(Flags, "is_retweet retweet is_rt rt is_repost retweet_status", "is_retruth"),
    "type": Field(Types, "reference_types tweet_type type referenced_tweets.type reference_type"),
    "retweet_of": Field(PostIds, "retweet_of repost_id"),
    "quote_of": Field(PostIds, "quote_of"),
    "parent": Field(PostIds, "parent_id parent"),  # what it retweets or answers
    "parent_url": Field(PostAddresses, "parent_url parent"),
    "references": Field(References, "referenced_tweets"),
    "referenced_id": Field(Items, "referenced_tweet_ids referenced_tweet_id referenced_tweets.id"),
    "reply_to_post": Field(PostIds, """reply_to_post in_reply_to_status_id in_reply_to_tweet_id in_reply_to_id
        reply_to_status_id reply_to_tweet_id reply_to_sid reply_to_id replied_to.id to_tweetid to_post_uri
        reply.parent.uri reply_parent reply_id""",
        "reply_to_msg_id reply_to_message_id reply_to_cid reply_to is_reply_to"),
    "reply_to": Field(AccountIds, "in_reply_to_user_id reply_to_user_id reply_to_uid to_userid to_user_did",
        "in_reply_to_account_id"),
    "reply_to_handle": Field(Mentions, """in_reply_to_screen_name in_reply_to_username reply_to_screen_name
        reply_to_sn reply_to"""),
    "retweet_count": Field(Counts, """retweets retweet reposts repost rts rt shares retweets_received geteilt
        retuits partages""", "reblogs boosts retruths retruth forwards share crossposts 转发数"),
    "like_count": Field(Counts, """likes like favorite favorites favourite favourites favs fav faves
        likes_received gefallt_mir me_gusta j_aime""", "upvotes ups score digg votes vote 点赞数"),
    "reply_count": Field(Counts, "replies reply_count replys comments comment_count antworten respuestas",
        "评论数"),
    "quote_count": Field(Counts, "quotes quote_count"),
    "lang": Field(Languages, "lang language langs user_langs idioma sprache langue"),
    "client": Field(Clients, """client source_name source_label source status_source client_name device
        source_of_tweet"""),
    "links": Field(Links, """urls_expanded_url expanded_urls entities.urls links outlinks urls expanded_url
        urls_expanded"""),
    "other_links": Field(Links, ""),  # for the rows in which `links` is empty
    "hashtags": Field(Hashtags, "hashtags entities.hashtags hashtag", "hashtag_names 话题"),
    "mentions": Field(Mentions, """mentions mentions_screen_name mentioned_names mentioned_user_handles
        entities.user_mentions entities.mentions user_mentions mentioned_users"""),
    "mention_ids": Field(Items, "mentions_user_id mentioned_ids mentioned_user_dids"),
    "has_media": Field(Media, """has_media media_urls media_url media entities.media attachments.media_keys
        attachments.media photos image_url images media_attachments"""),
    "promoted": Field(Flags, "promoted is_promoted sponsored is_sponsored is_ad"),
    "edit_ids": Field(Items, "edit_history_tweet_ids"),
    "topics": Field(Items, ""),
}
# fmt: on

_PROFILE_FIELDS = (
    "followers friends statuses listed verified verified_type blue description location profile_image "
    "default_image bio_length"
)
"""The fields whose headings are accepted with and without `user` before them."""

_EMBEDDED_PREFIXES = {
    "referenced": re.compile(r"retweetorquote"),
    "retweeted": re.compile(r"retweet(?:ed)?(?:status(?!es)|tweet)?|reblog(?!s|ged)"),
    "quoted": re.compile(r"quoted?(?:status(?!es)|tweet)?"),
}
"""The prefix of a heading that describes a second post in the row, as in `retweeted_status.text`."""
_REFERENCE_FIELDS = {"retweeted": "retweet_of", "quoted": "quote_of", "referenced": "referenced_id"}
_NOT_EMBEDDED = (
    "time_of_day", "utc_offset", "network", "is_retweet", "type", "retweet_of", "topics", "parent",
    "parent_url", "title", "chat",
)  # fmt: skip


def embedded_field(role: str, name: str) -> str:
    """The name of a field of the retweeted, quoted or referenced post."""
    return _REFERENCE_FIELDS[role] if name == "id" else f"{role}.{name}"


FIELDS = _POST_FIELDS | {
    embedded_field(role, name): field._replace(kind=PostAddresses) if name == "url" else field
    for role in _EMBEDDED_PREFIXES
    for name, field in _POST_FIELDS.items()
    if name not in ("id", *_NOT_EMBEDDED)
}


def normalised(heading: str) -> str:
    """The heading without case, accents, spaces and punctuation, and without the `_str` of X's ids."""
    plain = unicodedata.normalize("NFKD", heading).lower()
    return re.sub(r"[_ ]str\b|(?<=id)str$|[^\w#]|_|(?<=.)#", "", plain)


def _key(name: str) -> str:
    """Gives one key for `authorFollowersCount`, `user.public_metrics.followers_count` and the like."""
    name = re.sub(r"(?:public)?metrics|legacy|^(?:json|record)(?=.)", "", name)
    name = re.sub(r"^(?:author|account|fromuser|twitteruser|creators?|owner|poster)", "user", name)
    counted = re.fullmatch(
        r"(user)?(?:(?:numberof|number|numof|noof|num|nb|total|#of|#)(.+)|(.+)counts?)", name
    )
    return f"{counted[1] or ''}{counted[2] or counted[3]}#" if counted else name


def _ranks(*, on_other_network: bool) -> dict[str, dict[str, int]]:
    """For each key, the fields that it may stand for, and how good a heading it is for each."""
    ranks: dict[str, dict[str, int]] = defaultdict(dict)
    for name, field in _POST_FIELDS.items():
        owners = ("user", "") if name in _PROFILE_FIELDS.split() else ("",)
        forms = ("{}_count", "{}", "n_{}") if field.kind is Counts else ("{}",)
        headings = field.headings.split()
        if on_other_network:
            headings += field.other_headings.split()
        for rank, (owner, heading, form) in enumerate(product(owners, headings, forms)):
            ranks[_key(normalised(owner + form.format(heading)))].setdefault(name, rank)
    ranks["retweetof"]["retweeted.url"] = 0  # such a column holds either the original's id or its address
    if on_other_network:
        del ranks["favourites#"]["favourites"]  # Mastodon's name for a post's likes
    return dict(ranks)


_RANKS = {False: _ranks(on_other_network=False), True: _ranks(on_other_network=True)}
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")
_FILLERS = (
    "twitter x tweet post extra extended attributes article stats statistics meta info details in at posting "
    "hashed anonymised anonymized"
)
_SUBJECTS = (
    f"comment message msg video note status submission toot origin snippet channel {' '.join(KNOWN_NETWORKS)}"
)
"""What other networks call a post. In a table from X, such a word marks a column about something else."""
_WITHOUT_FILLERS = 1000
"""Added to the rank of a heading that is known only once some of its words are left out."""


@lru_cache(maxsize=4096)
def meanings(heading: str, on_other_network: bool = False) -> dict[str, int]:
    """The fields that a heading may stand for, each with its rank among that field's headings."""
    name = re.sub(r"^(?:json|referencedtweets)(?=retweeted|quoted|repliedto)", "", normalised(heading[:200]))
    if on_other_network:  # On Facebook, a page is the author.
        name = re.sub("^page(?=description|created|id)", "user", name).replace("pagename", "displayname")
    if found := _look_up(name, on_other_network):
        return found
    for role, start in _EMBEDDED_PREFIXES.items():
        if matched := start.match(name):
            rest = _look_up(name[matched.end() :], on_other_network)
            return {
                embedded_field(role, each): rank for each, rank in rest.items() if each not in _NOT_EMBEDDED
            }
    found = _look_up(_without_fillers(heading[:200], on_other_network), on_other_network)
    return {each: rank + _WITHOUT_FILLERS for each, rank in found.items()}


def _look_up(name: str, on_other_network: bool) -> dict[str, int]:
    """Social-listening tools put the network before each heading, as in `Twitter Followers`."""
    ranks = _RANKS[on_other_network]
    return ranks.get(_key(name)) or ranks.get(_key(re.sub(r"^(?:tweet|post|twitter)", "", name)), {})


def _without_fillers(heading: str, on_other_network: bool) -> str:
    """Gives `userid` for `extra_author_attributes.id`, and `urls` for `URLs in Tweet`."""
    fillers = f"{_FILLERS} {_SUBJECTS if on_other_network else ''}".split()
    words = [word.lower() for word in _WORDS.findall(heading.replace("URL", "Url"))]
    if words[:1] == ["source"] and "attributes" in words:
        words[0] = "user"
    kept = [word for word in words if word not in fillers]
    if kept[1:] == ["name"] and words[-2] != kept[0]:  # `author_info.name` is no `username`
        kept.insert(1, "display")
    return normalised(" ".join(kept))
