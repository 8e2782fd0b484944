"""The lesson of docs/tutorials/teacher.md, on a projector."""

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton

from support.editor import LEFT, PLAIN, type_into

PROJECTOR = 1366, 768
PATIENCE = 240_000  # the first run may have to compile the engine


class Teacher:
    def __init__(self, user):
        self.user, self.hand, self.window = user, user.hand, user.window
        self.training, self.views, self.strip = (
            self.window.training,
            self.window.views.views,
            self.window.runs.timeline.strip,
        )

    def wait(self, condition):
        self.user.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def press_button(self, text, parent):
        (button,) = (each for each in parent.findChildren(QAbstractButton) if each.text() == text and each.isVisible())
        self.user.click(button)

    def open_template(self, name, *answers):
        self.user.press("Ctrl+1")
        gallery, widest = self.window.start.page.gallery, self.window.start.page.pretrained_button
        assert widest.width() >= widest.sizeHint().width()
        card = gallery.visualItemRect(*gallery.findItems(name, Qt.MatchFlag.MatchExactly))
        assert gallery.viewport().rect().contains(card)
        self.user.answers += answers
        QTest.mouseClick(gallery.viewport(), LEFT, PLAIN, card.center())
        self.wait(lambda: self.user.document.name == name and self.user.document.dataset)

    def start(self):
        self.press_button("Train", self.window.toolbar)
        if (menu := self.training.actions.start_menu).isVisible():
            QTest.mouseClick(menu, LEFT, PLAIN, menu.actionGeometry(self.training.actions.afresh).center())
        self.wait(lambda: self.training.run)
        assert self.window.status.news.text().startswith("Training afresh")

    def train(self):
        self.start()
        return self.finish()

    def finish(self):
        """Gives the validation accuracy under the curves."""
        self.wait(lambda: not self.training.is_running)
        return float(self.training.curves.panel.accuracy.validation_legend.text().split()[-1].removesuffix("%"))

    def train_until_advised(self):
        self.start()
        self.wait(self.training.curves.notice.isVisible)
        self.press_button("Stop", self.window.toolbar)
        self.wait(lambda: not self.training.is_running)
        return self.training.curves.notice.label.text()

    def picture(self):
        """That of the first view, once it has caught up."""
        self.wait(lambda: self.training.engine.is_ready and self.window.views.feed.is_up_to_date)
        return self.views.weights.picture

    def scrub(self, share):
        slider = self.strip.slider
        QTest.mouseClick(slider, LEFT, PLAIN, QPoint(round(share * (slider.width() - 1)), slider.height() // 2))
        self.wait(lambda: self.window.stage.step == self.training.travel.step)
        return self.picture()

    def select(self, name):
        self.user.press("Ctrl+0")
        self.hand.click(self.hand.body(name))

    def edit_training(self, name, text):
        self.user.press("Alt+Return")
        if self.window.inspector.back_button.isVisible():
            self.user.click(self.window.inspector.back_button)
        type_into(self.window.inspector.training.editors[name], text)

    def settings_of(self, name):
        self.select(name)
        self.user.press("Alt+Return")
        return self.window.inspector.layer_page.form

    def verdict(self):
        return self.window.explaining.findings.current().message

    def take_fix(self, title):
        button = self.window.verdict.offer.button
        self.wait(lambda: button.isVisible() and button.accessibleName() == title)
        self.user.click(button)

    def sees_every_layer(self):
        canvas = self.window.canvas
        return all(canvas.room().holds(rect.centre) for rect in canvas.drawing.sheet.rects.values())

    def is_all_clear(self):
        return self.window.verdict.message.text().startswith("The network is complete")


def share_on_their_own_colour(boundary):
    samples, side = boundary.plane.samples, len(boundary.answers)
    across, down = (boundary.plane.places(samples) * side).astype(int).T
    return np.mean(boundary.answers.argmax(-1)[down, across] == next(iter(samples.targets.values())))


def is_straight(boundary):
    """Whether the log odds are a plane."""
    odds = np.log(boundary.answers[..., 0] / boundary.answers[..., 1])
    return all(np.abs(np.diff(odds, 2, axis)).max() < 1e-4 for axis in (0, 1))


def smoothness(filters):
    """How alike neighbouring weights are: 0 in noise, and towards 1 in a stroke or an edge."""
    return np.corrcoef(filters[..., 1:].ravel(), filters[..., :-1].ravel())[0, 1]


def watch_the_spirals_untangle(teacher, pose):
    teacher.open_template("spirals")
    small = teacher.views.weights.view.height()
    teacher.user.press("F11")
    assert teacher.window.isFullScreen()
    teacher.window.showNormal()  # the tests' screen is not the size of a projector's
    teacher.window.resize(*PROJECTOR)
    teacher.user.choose(teacher.window.menus.actions["reset_panels"])
    teacher.wait(lambda: teacher.views.weights.view.height() > max(small, 200))
    assert share_on_their_own_colour(teacher.picture()) < 0.7
    teacher.user.choose(teacher.window.menus.actions["slow_motion"])
    teacher.start()
    teacher.wait(lambda: "in slow motion" in teacher.training.progress.label.text())
    teacher.user.press("Shift+F6")
    assert teacher.finish() > 97
    learnt = teacher.picture()
    assert share_on_their_own_colour(learnt) > 0.95 and not is_straight(learnt)
    assert teacher.training.progress.label.shown_lines()[0].rstrip(".").endswith("%")
    pose("teacher-spirals", teacher.window)
    teacher.press_button("Play", teacher.strip)
    teacher.wait(lambda: teacher.window.stage.step is not None)
    teacher.press_button("Hold", teacher.strip)
    assert share_on_their_own_colour(teacher.picture()) < 0.8
    teacher.press_button("Now", teacher.strip)
    assert np.array_equal(teacher.picture().pixels, learnt.pixels)


def take_out_the_activations(teacher, pose):
    for name in ("relu1", "relu2"):
        teacher.select(name)
        teacher.user.press("Delete")
    why = "“dense1” and “dense2” have no activation between them"
    assert teacher.verdict().startswith(why)
    assert teacher.train_until_advised().startswith(f"The loss has stalled. {why}")
    assert is_straight(teacher.picture()) and share_on_their_own_colour(teacher.picture()) < 0.75
    pose("teacher-broken", teacher.window)
    teacher.take_fix("Insert a ReLU after “dense1”")
    teacher.take_fix("Insert a ReLU after “dense2”")
    assert teacher.sees_every_layer() and teacher.is_all_clear() and teacher.train() > 97


def break_it_in_other_ways(teacher):
    hand, user = teacher.hand, teacher.user
    user.press("Ctrl+0")
    hand.click(hand.wire_into("dense1"))
    user.press("Delete")
    assert teacher.verdict().startswith("Nothing feeds “dense1”")
    teacher.take_fix("Wire “input” to “dense1”")
    assert teacher.is_all_clear()

    type_into(teacher.settings_of("dense3").editors["units"], "5")
    assert teacher.verdict().startswith("The data has 2 classes, but “dense3” gives 5.")
    user.press("Ctrl+3")
    teacher.press_button("Train", teacher.window.toolbar)
    (remark,) = teacher.window.canvas.remarks().values()
    assert teacher.window.canvas.isVisible() and remark.text.startswith("The data has 2 classes")
    assert teacher.training.progress.label.text().startswith("Can't train until") and not teacher.training.is_running
    teacher.take_fix("Set “dense3” to 2 units")
    assert teacher.is_all_clear()

    teacher.edit_training("learning_rate", "10")
    advice = teacher.train_until_advised()
    assert "is dead" in advice and "lower learning rate" in advice
    teacher.user.press("Ctrl+Shift+I")
    assert teacher.picture() and np.mean(teacher.views.outputs.picture.values == 0) > 0.9
    user.press("Ctrl+Z")
    assert user.document.project.training.learning_rate == 0.002

    form = teacher.settings_of("dense1")
    user.click(form.headings["Weights"])
    type_into(form.editors["weight_scale"], "0")
    assert teacher.verdict().startswith("“dense1” starts with all its weights equal")
    assert "all its weights equal" in teacher.train_until_advised()
    teacher.take_fix("Start “dense1” at random")
    assert teacher.is_all_clear()

    teacher.select("relu2")
    hand.type(", ".join(["dense 8, sigmoid"] * 4))
    assert teacher.sees_every_layer()
    user.choose(teacher.window.menus.actions["tint_wires"])
    assert teacher.verdict().startswith("Each of 4 sigmoids in a row passes back at most a quarter")
    marks, last = teacher.window.canvas.drawing.marks, hand.id("sigmoid4")
    teacher.wait(lambda: last in (marks.tints or ()))
    assert marks.tints[last] > marks.tints[hand.id("sigmoid2")] > marks.tints[hand.id("relu2")]
    teacher.take_fix("Make the 4 sigmoids ReLUs")
    assert teacher.is_all_clear()
    user.choose(teacher.window.menus.actions["tint_wires"])


def watch_the_filters_form(teacher, pose):
    teacher.open_template("digits", "Don't save")
    assert teacher.views.width() > PROJECTOR[0] * 0.36  # however wide the other pages are
    teacher.user.press("Ctrl+Shift+I")
    assert teacher.train() > 90
    assert teacher.picture().caption == "8 filters of 7×7."
    first, between, last = (teacher.scrub(share).values for share in (0, 0.4, 1))
    assert abs(smoothness(first)) < 0.15 and smoothness(last) > 0.6
    assert smoothness(first) < smoothness(between) and not np.array_equal(between, last)
    assert teacher.views.card.truth.text() == teacher.views.card.answer.text()
    pose("teacher-filters", teacher.window)


def test_the_lesson(user, pose):
    teacher = Teacher(user)
    watch_the_spirals_untangle(teacher, pose)
    take_out_the_activations(teacher, pose)
    break_it_in_other_ways(teacher)
    watch_the_filters_form(teacher, pose)
