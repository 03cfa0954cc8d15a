"""Components as a tree of checksums, so that the browser is sent, and redraws, only the branches that changed."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import orjson
from dash import Patch

from slopewise.components.nodes import Node

type Outline = int | list[Outline]
"""A leaf's checksum, or that of a branch's own properties followed by its children's outlines."""


@dataclass(frozen=True)
class Part:
    encoded: bytes
    outline: Outline
    children: Sequence[Part] = ()

    @classmethod
    def of(cls, node: Node) -> Part:
        props = node["props"]
        # What has an id for callbacks is a leaf, since they may have changed its insides.
        if not isinstance(props.get("children"), list) or isinstance(props.get("id"), dict):
            encoded = _encoded(node)
            return cls(encoded, zlib.crc32(encoded))
        children = list(map(cls.of, props["children"]))
        bare, whole = (
            _encoded(node | {"props": props | {"children": inside}})
            for inside in (None, [orjson.Fragment(child.encoded) for child in children])
        )
        return cls(whole, [zlib.crc32(bare), *(child.outline for child in children)], children)

    def has_frame_of(self, old: Outline) -> bool:
        """Whether the two differ in nothing but what their children are."""
        new = self.outline
        return isinstance(old, list) and isinstance(new, list) and len(old) == len(new) and old[0] == new[0]


def mend(patch: Patch, parts: Sequence[Part], old: Sequence[Any], resent: Sequence[bytes]) -> None:
    """Add to `patch` what turns the `old` outlines into `parts`. A leaf that holds any of `resent` goes regardless."""
    for index, (part, outline) in enumerate(zip(parts, old, strict=True)):
        if part.has_frame_of(outline):
            mend(patch[index]["props"]["children"], part.children, outline[1:], resent)
        elif part.outline != outline or any(text in part.encoded for text in resent):
            patch[index] = orjson.Fragment(part.encoded)


def _encoded(node: Node) -> bytes:
    return orjson.dumps(node, default=lambda array: array.tolist(), option=orjson.OPT_SERIALIZE_NUMPY)
