"""The shapes in which conversations are saved, and the role and text of each message."""

from __future__ import annotations

import json
import math
from contextlib import suppress
from typing import Any, NamedTuple

#: Fields whose conversation is the text of a record, whatever else the record has.
USUAL_FIELDS = ("messages", "conversations", "conversation", "dialogue", "dialog", "chat", "turns")
#: The keys of a message for who speaks, and for what is said.
SPEAKERS = ("role", "from", "speaker")
SPEECH = ("content", "value", "text")
#: ShareGPT's names and their like, as chat templates expect them.
_ROLES = {
    **dict.fromkeys(("human", "user"), "user"),
    **dict.fromkeys(("gpt", "chatgpt", "bot", "model", "assistant"), "assistant"),
    **dict.fromkeys(("observation", "function", "tool"), "tool"),
    "function_call": "assistant",
    "system": "system",
}
#: The types of parts whose `content` is text.
_WORDED = (None, "text", "tool_result")


class Message(NamedTuple):
    #: "system", "user", "assistant" or "tool"; any other speaker as the file names them.
    role: str
    #: Empty for a message that only calls a tool or shows a picture.
    text: str


def speech_key(value: object) -> str:
    """Where this message has its text, or "" if it is no message with such a key."""
    if isinstance(value, dict) and not value.keys().isdisjoint(SPEAKERS):
        return next((key for key in SPEECH if key in value), "")
    return ""


def is_turn(value: object) -> bool:
    return bool(speech_key(value))


def spelled_turns(text: str) -> list[Any]:
    """The turns of a conversation that is saved as a string of JSON; none for other text."""
    if text.startswith("["):
        with suppress(ValueError, RecursionError):
            turns = json.loads(text)
            return turns if any(map(is_turn, turns)) else []
    return []


def messages(conversation: object) -> list[Message]:
    """From a list of turns, or its JSON. Raises ValueError for anything else that is not empty."""
    if conversation in (None, "", "[]"):
        return []
    turns = spelled_turns(conversation) or None if isinstance(conversation, str) else conversation
    if not isinstance(turns, list):
        raise ValueError("it is not a conversation")
    return [_message({} if turn is None else turn) for turn in turns]


def _message(turn: object) -> Message:
    if not isinstance(turn, dict):
        raise ValueError("it is not a message")
    speaker, content = _text(_first(turn, SPEAKERS)), _first(turn, SPEECH)
    role = _ROLES.get(speaker.lower(), speaker)
    if role == "tool" and isinstance(content, list | dict) and not _are_parts(content):
        return Message(role, json.dumps(content, ensure_ascii=False, default=str))
    return Message(role, _text(content))


def _first(values: dict[str, Any], keys: tuple[str, ...]) -> object:
    """A table gives every message the keys of all, with null for those that it lacks."""
    for key in keys:
        if (value := values.get(key)) is not None:
            return value
    return None


def _are_parts(content: list[Any] | dict[str, Any]) -> bool:
    return isinstance(content, list) and all(
        isinstance(part, str) or (isinstance(part, dict) and {"type", "text"} & part.keys())
        for part in content
    )


def _text(content: object) -> str:
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(filter(None, map(_part_text, content)))
    if isinstance(content, dict) and not content.keys() & {"type", "text", "content"}:
        raise ValueError("it holds further fields")
    if isinstance(content, dict):
        return _part_text(content)
    if content is None or (isinstance(content, float) and math.isnan(content)):
        return ""
    return content.decode() if isinstance(content, bytes) else json.dumps(content, default=str)


def _part_text(part: object) -> str:
    """A tool's result has content of its own. A picture, a sound or a call has no text."""
    if not isinstance(part, dict):
        return _text(part)
    return _text(_first(part, ("text", "content") if part.get("type") in _WORDED else ("text",)))
