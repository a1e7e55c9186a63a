"""Reads the parts of an Office Open XML package (ECMA-376), Strict or Transitional."""

import io
import re
from typing import Any

from lxml import etree
from pptx.opc.package import OpcPackage, Part

type Element = Any  # lxml has no type annotations

RELATIONSHIPS = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
_ALTERNATE_CONTENT = "{http://schemas.openxmlformats.org/markup-compatibility/2006}AlternateContent"
_STRICT_NAMESPACE = re.compile(rb"""(=["'])http://purl\.oclc\.org/ooxml/(\w+)/""")
_TRANSITIONAL_NAMESPACE = rb"\1http://schemas.openxmlformats.org/\2/2006/"


class Package:
    """The main part of a Word, PowerPoint or Excel file, and its declared title and subject."""

    def __init__(self, body: bytes) -> None:
        # python-pptx implements the Open Packaging Conventions, which all three formats share.
        parts: dict[str, Part] = {}
        for relationship in OpcPackage.open(io.BytesIO(body)).iter_rels():
            if not relationship.is_external:
                parts.setdefault(relationship.reltype.rpartition("/")[2], relationship.target_part)
        self.main_part = parts["officeDocument"]
        self.title = self.subject = ""
        if "core-properties" in parts:
            properties = parse_part(parts["core-properties"])
            self.title = properties.findtext("{*}title", "")
            self.subject = properties.findtext("{*}subject", "")


def get_related_parts(part: Part, *types: str) -> list[Part]:
    """Return the targets of the relationships whose type's last path segment is in `types`."""
    return [
        relationship.target_part
        for relationship in part.rels.values()
        if not relationship.is_external and relationship.reltype.rpartition("/")[2] in types
    ]


def get_referenced_part(part: Part, element: Element, attribute: str = "id") -> Part | None:
    """Return the part that the `r:` attribute of `element` refers to, if the package has it."""
    relationship = part.rels.get(element.get(RELATIONSHIPS + attribute, ""))
    return None if relationship is None or relationship.is_external else relationship.target_part


def parse_part(part: Part) -> Element:
    """Parse `part` with Transitional namespaces, and one branch of each mc:AlternateContent."""
    root = etree.fromstring(_STRICT_NAMESPACE.sub(_TRANSITIONAL_NAMESPACE, part.blob))
    for alternatives in list(root.iter(_ALTERNATE_CONTENT)):
        alternatives[:] = [branch for branch in alternatives if _has_content(branch)][:1]
    return root


def _has_content(branch: Element) -> bool:
    """Return whether `branch` contains text or a graphic."""
    return next(branch.iter("{*}t", "{*}graphicData"), None) is not None


def is_true(value: str | None) -> bool:
    """Parse an xsd:boolean or an ST_OnOff attribute value."""
    return value in ("1", "true", "on")


def remove_element(element: Element) -> None:
    element.getparent().remove(element)
