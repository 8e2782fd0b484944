"""The application's style sheet. Each $name is a colour of the Theme.

A label's "role" property may be "display", "title", "heading", "section", "muted", "explanation", "error" or
"advice"; a button's may be "primary".
"""

from string import Template

STYLE_SHEET = Template("""
QToolBar { background: $window; border: none; border-bottom: 1px solid $border; padding: 3px 6px; spacing: 3px; }
QToolBar[role="strip"] { border-top: 1px solid $border; border-bottom: none; padding: 0 6px; }
QToolBar::separator { background: $border; width: 1px; margin: 5px 6px; }
QToolButton { border: 1px solid transparent; border-radius: 5px; padding: 3px 6px; }
QToolButton:hover { background: $hover; }
QToolButton:pressed, QToolButton:checked { background: $border; }
QPushButton { background: $panel; border: 1px solid $border; border-radius: 5px; padding: 4px 10px; }
QPushButton:hover { background: $hover; }
QPushButton:focus, QPushButton:default { border-color: $accent; }
QPushButton[role="primary"]:enabled, QToolButton[role="primary"]:enabled {
    background: $accent; color: $on_accent; border-color: $accent;
}
QLineEdit { background: $panel; border: 1px solid $border; border-radius: 4px; padding: 2px 4px; }
QLineEdit:focus { border-color: $accent; }
QLineEdit[refused="true"] { border-color: $error; background: $error_fill; }
QRadioButton::indicator:unchecked {
    width: 12px; height: 12px; border-radius: 7px; background: $panel; border: 1px solid $wire;
}
QRadioButton::indicator:checked:enabled {
    width: 6px; height: 6px; border-radius: 7px; background: $panel; border: 4px solid $accent;
}
QCheckBox::indicator:unchecked { width: 12px; height: 12px; background: $panel; border: 1px solid $wire; }
QTreeView { background: $window; border: none; outline: none; }
QTreeView[role="results"] { background: $panel; border: 1px solid $border; }
QTreeView[role="results"]::item { padding: 2px 8px; }
QTreeView[role="results"] QHeaderView::section { background: $window; border: none; padding: 4px 10px; }
QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }
QListView[role="plain"] { background: transparent; outline: none; }
QListView[role="plain"]::item { padding: 3px 0; }
QFrame[role="popup"] { background: $window; border: 1px solid $wire; }
QMainWindow::separator { background: $border; width: 2px; height: 2px; }
QMainWindow::separator:hover { background: $accent; }
QDockWidget::title { background: $window; padding: 2px 8px; }
QTabBar { qproperty-drawBase: 0; }
QTabBar::tab { color: $muted; border: none; border-bottom: 2px solid transparent; padding: 2px 10px; }
QTabBar::tab:hover { background: $hover; }
QTabBar::tab:selected { color: $text; border-bottom-color: $accent; }
QLabel[role="display"] { font-size: 20pt; font-weight: 600; }
QSplitter::handle { background: $border; }
QStatusBar { border-top: 1px solid $border; }
QStatusBar::item { border: none; }
QMenuBar { background: $window; }
QToolTip { background: $panel; color: $text; border: 1px solid $border; padding: 4px; }
QScrollBar { background: transparent; border: none; }
QScrollBar:vertical { width: 10px; }
QScrollBar:horizontal { height: 10px; }
QScrollBar::handle { background: $border; border-radius: 3px; margin: 2px; }
QScrollBar::handle:vertical { min-height: 24px; }
QScrollBar::handle:horizontal { min-width: 24px; }
QScrollBar::handle:hover { background: $wire; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: transparent; }
QLabel[role="title"], QLabel[role="heading"] { font-weight: 600; }
QLabel[role="section"] {
    font-weight: 600; border-top: 1px solid $border; margin-top: 4px; padding-top: 4px; qproperty-indent: 0;
}
QLabel[role="explanation"] { color: $muted; padding-bottom: 6px; qproperty-indent: 0; }
QLabel[role="muted"] { color: $muted; }
QLabel[role="error"] { background: $error_fill; border-left: 3px solid $error; padding: 4px; }
QLabel[role="advice"] { background: $advice_fill; border-left: 3px solid $advice; padding: 4px; }
""")
