"""Small building blocks of the panel."""

from qtpy.QtCore import QEvent, Qt
from qtpy.QtGui import QKeyEvent
from qtpy.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QSizePolicy,
    QSlider,
    QVBoxLayout,
    QWidget,
)

STYLE = """
QToolButton { background: rgba(128, 128, 128, 60); border: none; border-radius: 3px; padding: 4px; }
QToolButton:hover { background: rgba(128, 128, 128, 110); }
QToolButton:checked { background: #3a86d4; color: white; }
QToolButton:disabled { color: gray; background: rgba(128, 128, 128, 25); }
QLineEdit { padding: 2px; min-height: 16px; }
QComboBox { padding: 2px 8px; }
QTabWidget::pane { border: none; padding-top: 3px; }
"""


def row(*items: QWidget | QLayout, stretch: QWidget | None = None) -> QBoxLayout:
    return _fill(QHBoxLayout(), items, stretch)


def column(*items: QWidget | QLayout, stretch: QWidget | None = None) -> QBoxLayout:
    return _fill(QVBoxLayout(), items, stretch)


def text_label(*, wrap: bool = False) -> QLabel:
    """Shows what it is given as text, never as HTML, and never widens the panel."""
    label = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return label


def choice(tip: str, options: list[str]) -> QComboBox:
    box = QComboBox(toolTip=tip, focusPolicy=Qt.FocusPolicy.NoFocus)
    box.addItems(options)
    return box


def slider(low: int, high: int, value: int, tip: str) -> QSlider:
    made = QSlider(Qt.Orientation.Horizontal, toolTip=tip, focusPolicy=Qt.FocusPolicy.NoFocus)
    made.setRange(low, high)
    made.setValue(value)
    return made


class Field(QLineEdit):
    """A line of text that takes the keyboard only when asked, and gives it back on Enter or Esc."""

    def __init__(self, hint: str, tip: str) -> None:
        super().__init__(placeholderText=hint, toolTip=tip, focusPolicy=Qt.FocusPolicy.ClickFocus)

    def event(self, event: QEvent) -> bool:
        # Qt lets shortcuts through a read-only field, which would turn typing into commands.
        if event.type() == QEvent.Type.ShortcutOverride and self.isReadOnly():
            event.accept()
            return True
        return bool(super().event(event))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        super().keyPressEvent(event)
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape):
            event.accept()
            self.clearFocus()

    def show_text(self, text: str) -> None:
        if text != self.text():
            self.setText(text)


def _fill(
    layout: QBoxLayout, items: tuple[QWidget | QLayout, ...], stretch: QWidget | None
) -> QBoxLayout:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(3)
    for item in items:
        if isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item, int(item is stretch))
    return layout
