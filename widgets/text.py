"""Showing text that may be the user's, which Qt would otherwise read as markup."""

import html

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QSizePolicy


def plain_label(text: str = "", role: str = "") -> QLabel:
    """A label that wraps, and never widens its panel. The roles are those of the style sheet."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    label.setProperty("role", role)
    policy = label.sizePolicy()
    policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
    label.setSizePolicy(policy)
    return label


def plain_tip(*paragraphs: str) -> str:
    return "".join(f"<p>{html.escape(paragraph)}</p>" for text in paragraphs for paragraph in text.split("\n\n"))


def unwrapped(text: str) -> str:
    """A docstring with each paragraph on one line."""
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in text.split("\n\n"))
