"""Keeps X's stream rules in step with the topics. An app's rules are shared, so ours have the store's id."""

import logging
import re
from collections.abc import Iterable, Sequence

import msgspec

from ...core.errors import CredstreamError
from ...core.terms import Term
from ...core.topics import Topic
from ...runtime.retry import RetryableError
from ..formats import v2
from .client import Client, ErrorBody, describe
from .timing import HTTP

log = logging.getLogger(__name__)

MAX_RULE_LENGTH = 1024
_PATH = "/2/tweets/search/stream/rules"
_BARE_TERM = re.compile(r"[#$@]\w+|(?!(?:and|or)$)[^\W_]+")


class _Rule(v2.Rule):
    value: str = ""


class _Summary(msgspec.Struct):
    not_created: int = 0
    invalid: int = 0


class _Meta(v2.Meta):
    summary: _Summary | None = None


class _Response(msgspec.Struct):
    data: tuple[_Rule, ...] | None = None
    errors: tuple[ErrorBody, ...] = ()
    meta: _Meta | None = None


def expressions(topic: Topic, max_length: int) -> list[str]:
    """The topic in X's syntax: its terms joined by OR, in as many parts as the length needs."""
    if topic.rule:
        return [topic.rule]
    parts: list[str] = []
    for term in map(Term.from_stored, topic.terms):
        phrases = [*map(_as_text, term.required), *(f"-{_as_text(phrase)}" for phrase in term.excluded)]
        written = phrases[0] if len(phrases) == 1 else f"({' '.join(phrases)})"
        if parts and len(f"{parts[-1]} OR {written}") <= max_length:
            parts[-1] += f" OR {written}"
        else:
            parts.append(written)
    return parts


def topics_by_query(topics: Sequence[Topic], max_length: int) -> dict[str, tuple[str, ...]]:
    """The topics as rules or search queries, each with the names of the topics that it serves."""
    queries: dict[str, tuple[str, ...]] = {}
    for topic in dict.fromkeys(topics):
        for query in expressions(topic, max_length):
            queries[query] = (*queries.get(query, ()), topic.name)
    return queries


def _as_text(phrase: str) -> str:
    """Quotes a phrase such as `-5` or `from:me`, which X would otherwise take for an operator."""
    escaped = phrase.replace("\\", "\\\\").replace('"', '\\"')
    return phrase if _BARE_TERM.fullmatch(phrase) else f'"{escaped}"'


class Rules:
    """One store's rules among those of the X app. Call `sync` before connecting, and now and then after."""

    def __init__(self, topics: Sequence[Topic], store_id: str) -> None:
        self._prefix = f"credstream:{store_id}:"
        self._wanted = topics_by_query(topics, MAX_RULE_LENGTH)
        self._by_tag = {self._prefix + topic.name: (topic.name,) for topic in topics}
        self._by_id: dict[str, tuple[str, ...]] = {}
        self._other_rules: set[str] = set()

    def topics_of(self, matched: Iterable[v2.Rule]) -> tuple[str, ...]:
        """Our topics among the rules that X says a post has matched."""
        names: set[str] = set()
        for rule in matched:
            names.update(self._by_id.get(str(rule.id)) or self._by_tag.get(rule.tag or "", ()))
        return tuple(names)

    def sync(self, client: Client) -> None:
        """Adds the missing rules, and deletes those of this store's former topics.

        X refuses the same rule twice, so another program's equal rule serves as ours for as long as it
        exists. Raises `RetryableError`, or `CredstreamError` if X rejects a rule.
        """
        existing = _fetch(client)
        missing = self._missing(existing)
        if missing:
            # A dry run finds a bad rule before anything changes, and rules that only X considers equal.
            trial = self._add(client, missing, {"dry_run": "true"})
            existing += [_Rule(error.id, value=str(error.value)) for error in trial.errors if error.id]
        in_use = {rule.id for rule in existing if rule.value in self._wanted}
        unwanted = [rule for rule in existing if rule.id not in in_use]
        stale = [str(rule.id) for rule in unwanted if (rule.tag or "").startswith(self._prefix)]
        if stale:
            errors = _request(client, body={"delete": {"ids": stale}}).errors
            if errors:
                log.warning("X did not delete a rule of a former topic: %s", describe(errors[0]))
        missing = self._missing(existing)
        if missing:
            added = self._add(client, missing, {})
            if added.errors:
                raise RetryableError("rules", "Another program is changing the X app's rules.", HTTP)
            existing += added.data or ()
            log.info("Added X rules: %s", "; ".join(missing))
        wanted = self._wanted
        self._by_id = {str(rule.id): wanted[rule.value] for rule in existing if rule.value in wanted}
        self._warn_of_other_rules({str(rule.id) for rule in unwanted} - set(stale))

    def _missing(self, existing: list[_Rule]) -> list[str]:
        present = {rule.value for rule in existing}
        return [value for value in self._wanted if value not in present]

    def _add(self, client: Client, values: list[str], query: dict[str, str]) -> _Response:
        """X rejects rules under a status of success. This raises for those, except for duplicates."""
        rules = [{"value": value, "tag": self._prefix + self._wanted[value][0]} for value in values]
        answer = _request(client, query, {"add": rules})
        rejections = [error for error in answer.errors if error.title != "DuplicateRule"]
        if rejections:
            raise CredstreamError("\n".join(map(self._rejection, rejections)))
        summary = answer.meta and answer.meta.summary
        if not answer.errors and summary and (summary.invalid or (summary.not_created and not query)):
            raise CredstreamError("X did not accept every rule, and gave no reason.")
        return answer

    def _rejection(self, error: ErrorBody) -> str:
        names = self._wanted.get(str(error.value))
        which = f"the rule {error.value!r} of topic {names[0]!r}" if names else "a rule"
        return f"X rejected {which}: {describe(error)}"

    def _warn_of_other_rules(self, ids: set[str]) -> None:
        if ids - self._other_rules:
            log.warning(
                "The X app has rules of other programs or stores (ids %s). "
                "Posts that match only those are left out, but X charges for them, and so does the budget.",
                ", ".join(sorted(ids)[:20]),
            )
        self._other_rules = ids


def _fetch(client: Client) -> list[_Rule]:
    rules: list[_Rule] = []
    query: dict[str, str] = {}
    while True:
        answer = _request(client, query)
        rules += answer.data or ()
        token = answer.meta and answer.meta.next_token
        if not token or token == query.get("pagination_token"):
            return rules
        query = {"pagination_token": token}


def _request(client: Client, query: dict[str, str] | None = None, body: object = None) -> _Response:
    try:
        return msgspec.json.decode(client.session.redacted(client.call(_PATH, query, body)), type=_Response)
    except (ValueError, RecursionError) as error:
        raise RetryableError(
            "http_error", f"X's answer about the rules is unreadable ({error}).", HTTP
        ) from error
