"""The toolbar's choice of where to train."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu, QToolButton, QWidgetAction

from layerloom.core.cluster.site import HERE, Site
from layerloom.core.engine.devices import DeviceOffer
from layerloom.core.wording import counted
from layerloom.widgets.text import plain_label, plain_tip
from layerloom.widgets.theme import icon

_NOTE_LETTERS = 50  # in a line


class SiteButton(QToolButton):
    """Its menu has an action for each kind of place. The card's is disabled until `show_card` says otherwise."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Where to train")
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # keeps Space for panning
        self.setAutoRaise(True)
        self.setIconSize(QSize(18, 18))
        self.choices = menu = QMenu(self)
        self.setMenu(menu)
        self._group = QActionGroup(self)
        self.processor, self.card = self._choice("This computer's &processor"), self._choice("The &graphics card")
        self.card.setEnabled(False)
        self.card_note = plain_label("Looking for a card…", "muted")
        self.card_note.setContentsMargins(28, 0, 12, 4)
        self.card_note.setFixedWidth(_NOTE_LETTERS * self.fontMetrics().averageCharWidth() + 44)
        self._note = QWidgetAction(menu)
        self._note.setDefaultWidget(self.card_note)
        menu.addAction(self._note)
        self.workers, self.cluster = self._choice("&Workers on this computer…"), self._choice("A &cluster…")
        self.show_site(HERE)

    def show_site(self, site: Site) -> None:
        if site.cluster:
            chosen, text, picture = self.cluster, "Cluster", "lan"
        elif site.workers:
            chosen, text, picture = self.workers, counted(site.workers, "worker"), "server"
        elif site.device == "cuda":
            chosen, text, picture = self.card, "GPU", "expansion-card"
        else:
            chosen, text, picture = self.processor, "CPU", "chip"
        chosen.setChecked(True)
        self.setText(text)
        self.setIcon(icon(f"mdi6.{picture}"))
        self.setToolTip(plain_tip(f"Trains on {site.title}. Click to choose another place."))

    def show_card(self, offer: DeviceOffer) -> None:
        self.card.setEnabled(not offer.reason)
        if not offer.reason:
            self.card.setText(f"The &graphics card: {offer.title.replace('&', '&&')}")
        self.card_note.setText("\n".join(filter(None, (offer.reason, offer.note))))
        self.card_note.setFixedHeight(self.card_note.heightForWidth(self.card_note.width()))
        # A menu measures its items again only when one of them changes.
        self._note.setVisible(False)
        self._note.setVisible(bool(self.card_note.text()))

    def _choice(self, text: str) -> QAction:
        action = self.choices.addAction(text)
        action.setCheckable(True)
        self._group.addAction(action)
        return action
