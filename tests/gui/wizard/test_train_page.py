import pytest

import tokstudio
from tests.support.gui import PATIENCE, build_page, click, control, settle, shown_text, type_into
from tokstudio.display import visible
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.wizard.train_page import TrainPage
from tokstudio.machine import thread_count
from tokstudio.progress import Progress
from tokstudio.recipe.recipe import Recipe


@pytest.fixture
def page(window, studio, english_file):
    studio.set_recipe(Recipe.from_preset("gpt2", english_file, vocab_size=4000))
    return build_page(window, "train")


def train(page, qtbot):
    click(page.train)
    settle(qtbot, page.studio.jobs)


def stages(recipe):
    """Each stage of a real training, and whether it has partial results."""
    seen = {}
    listen = Progress(lambda update: seen.setdefault(update.stage, update.partial is not None))
    tokstudio.train(recipe, cache=False, progress=listen)
    return seen


def test_without_text_it_says_why_it_cannot_train(window, studio):
    click(window.build, "Train now")
    page = window.build.page(window.build.key)
    assert not page.train.isEnabled() and "no text" in shown_text(page)
    assert window.build.rail.marks["corpus"].status == "problem"


def test_a_result_shows_its_figures_and_goes_out_of_date(page, window, studio, qtbot):
    train(page, qtbot)
    record = studio.result.record
    assert page.figures.size_stat.value.text() == "4,000"
    last = studio.result.tokenizer.decode([3999])
    assert page.figures.newest.spans[0].label == visible(last)
    assert list(page.figures.plot.figure.series[0].y) == [ratio for _, ratio in record.curve]
    assert window.build.main_button.accessibleName() == "Export"

    studio.update({"card.license": "mit"})
    assert not studio.out_of_date
    studio.update({"model.vocab_size": 500})
    assert page.headline.text() == "Out of date"
    assert window.build.rail.marks["train"].status == "out of date"
    studio.undo()
    assert page.headline.text() == "Your tokenizer is ready"
    assert page.account.isVisible() and "Nothing was left out" in page.account.summary.text()


def test_a_result_that_loses_text_gets_no_tick(page, window, studio, qtbot, english_file):
    studio.set_recipe(Recipe.from_preset("wordlevel", english_file, vocab_size=20))
    train(page, qtbot)
    assert window.build.rail.marks["train"].status == "loses text"


def test_a_setting_changed_during_training_leaves_the_result_out_of_date(page, studio, qtbot):
    click(page.train)
    studio.update({"model.vocab_size": 500})
    settle(qtbot, studio.jobs)
    assert studio.result.record.vocab_size == 4000 and studio.out_of_date


def test_a_size_found_too_small_is_put_right_with_a_button(page, studio, english_file, qtbot):
    studio.set_recipe(Recipe.from_preset("bert", english_file, vocab_size=20))
    train(page, qtbot)
    assert page.headline.text() == "Training failed"
    (banner,) = [each for each in page.findChildren(Banner) if each.isVisible()]
    click(banner.buttons[0])
    assert page.headline.text() == "Ready to train"
    train(page, qtbot)
    assert studio.result.record.vocab_size == studio.recipe.model.vocab_size > 20


def test_a_shortfall_is_shown_with_the_result(page, studio, qtbot):
    studio.update({"model.vocab_size": 1_000_000})
    train(page, qtbot)
    assert studio.result.record.notes[0] in shown_text(page)


def test_cancel_at_every_stage_keeps_the_earlier_result(page, studio, slow_training, qtbot):
    studio.settings.set("cache_counts", False)
    train(page, qtbot)
    earlier, names = studio.result, stages(studio.recipe)
    assert len(names) >= 2
    for slow_training.hold_at in names:
        with qtbot.waitSignal(slow_training.held, timeout=PATIENCE):
            click(page.train)
        click(page, "Cancel")
        settle(qtbot, studio.jobs)
        # Past the last check for Cancel, the work is done and the user may as well have it.
        if studio.result is earlier:
            assert page.headline.text() == "Training was cancelled"
        else:
            assert slow_training.hold_at == list(names)[-1]


def test_stop_here_keeps_a_smaller_tokenizer_that_works(page, studio, slow_training, qtbot):
    slow_training.hold_at = next(name for name, live in stages(studio.recipe).items() if live)
    with qtbot.waitSignal(slow_training.held, timeout=PATIENCE):
        click(page.train)
    click(page, "Stop here and keep it")
    settle(qtbot, studio.jobs)
    tokenizer = studio.result.tokenizer
    assert 256 < tokenizer.get_vocab_size() < 4000
    assert tokenizer.decode(tokenizer.encode("any text").ids) == "any text"
    assert studio.result.record.notes[0] in shown_text(page)


def test_the_cluster_address_reaches_the_job(page, studio, monkeypatch):
    started = []
    monkeypatch.setattr(studio.training, "start", lambda *_, **options: started.append(options))
    click(page, "Advanced")
    type_into(control(page, "Cluster address"), " tcp://127.0.0.1:8786 ")
    control(page, "Keep the counts for next time").click()
    click(page.train)
    assert started == [{"cache": False, "cluster": "tcp://127.0.0.1:8786"}]


def test_the_number_of_threads_goes_with_every_job(studio, qtbot):
    page = TrainPage(studio)
    qtbot.addWidget(page)
    page.threads.setValue(5)
    task = studio.task(Lane.PREVIEW, page)
    with qtbot.waitSignal(task.finished, timeout=60_000) as finished:
        task.start(thread_count)
    assert finished.args == [5] and studio.settings.get("threads", 0) == 5
