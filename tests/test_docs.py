"""The manual's commands and snippets run, its links lead somewhere, and it misses no option."""

import re
import shlex
from pathlib import Path
from typing import get_args

import pytest
import typer.main

import tokstudio
from tokstudio.cli.main import app
from tokstudio.recipe.options import Options
from tokstudio.recipe.presets import PRESETS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text_of(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(page):
    """What a page shows of tokstudio itself. Commands that install it are tested by CI's run."""
    found = re.findall(r"^```(python|sh|toml)\n(.*?)^```", text_of(page), re.MULTILINE | re.DOTALL)
    return [(kind, code) for kind, code in found if kind != "sh" or code.startswith("tokstudio")]


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, cli, english, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("corpus.txt").write_text(english, encoding="utf-8")
    recipe = tokstudio.Recipe.from_preset(corpus="corpus.txt", vocab_size=2000)
    tokstudio.train(recipe).save_pretrained("my-tokenizer")
    names = {}
    for kind, code in blocks(page):
        if kind == "python":
            exec(code, names)
        elif kind == "toml":
            Path("recipe.toml").write_text(code, encoding="utf-8")
        else:
            for line in filter(None, code.replace("\\\n", " ").splitlines()):
                program, *arguments = shlex.split(line, comments=True) or [None]
                if program:
                    ran = cli(*arguments)
                    assert (program, ran.code) == ("tokstudio", 0), (line, ran.err)


@each_page
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", text_of(page))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    assert [
        page.name for page in PAGES[1:] if f"docs/{page.name}" not in text_of("README.md")
    ] == []


def options_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Options):
        for name, field in annotation.model_fields.items():
            if not field.exclude:  # Such a field is never saved.
                yield from [field.default] if name == "type" else [name]
            yield from options_in(field.annotation)
    for argument in get_args(annotation):
        yield from options_in(argument)


def test_every_recipe_option_and_preset_is_documented():
    words = set(
        re.findall(r"[\w-]+", " ".join(re.findall(r"`[^`\n]+`", text_of("docs/recipe-format.md"))))
    )
    assert set(options_in(tokstudio.Recipe)) - words == set()
    assert [name for name in PRESETS if f"`{name}`" not in text_of("docs/settings.md")] == []


def test_every_command_option_and_python_name_is_documented():
    manual = " ".join(map(text_of, PAGES))
    commands = typer.main.get_command(app).commands
    flags = {
        flag
        for each in commands.values()
        for p in each.params
        for flag in (p.secondary_opts or p.opts)[:1]
    }
    names = [f"tokstudio {name}" for name in commands] + [f for f in flags if f.startswith("--")]
    assert [name for name in names if name not in manual] == []
    assert [
        name for name in tokstudio.__all__ if f"`{name}" not in text_of("docs/reference.md")
    ] == []
