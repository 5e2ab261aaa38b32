"""`--help`, to which the manual leaves the meaning and default of each option."""

import re
import shlex
from pathlib import Path

import click
import pytest

from credstream.core.equations import Weights
from credstream.daemon.cli import COMMANDS_BY_TASK, main


def leaves(group, path=()):
    for name, each in group.commands.items():
        if isinstance(each, click.Group):
            yield from leaves(each, (*path, name))
        else:
            yield " ".join((*path, name)), each


COMMANDS = dict(leaves(main))


def test_each_command_is_listed_under_its_task_with_a_whole_sentence_on_one_line(command):
    shown = command("--help").stdout
    for task, commands in COMMANDS_BY_TASK.items():
        lines = re.search(f"^{task}:\n(.*?)\n\n", shown, re.DOTALL | re.MULTILINE)[1].splitlines()
        assert [line.split()[0] for line in lines] == [each.name for each in commands]
        assert all(re.fullmatch(r"  \w+ +[A-Z].*[^.]\.", line) for line in lines)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_examples_parse(name, command):
    examples = re.findall(
        f"^  credstream {name}\\b(.*)", command(*name.split(), "--help").stdout, re.MULTILINE
    )
    assert len(examples) == len(COMMANDS[name].examples) > 0
    Path("credstream-models").mkdir()
    for example in examples:
        arguments = shlex.split(example.partition(" > ")[0])
        for file in filter(re.compile(r"\w+\.(csv|json|txt)").fullmatch, arguments):
            Path(file).touch()
        COMMANDS[name].make_context(name, arguments, click.Context(main)).close()


@pytest.mark.parametrize("name", COMMANDS)
def test_each_option_has_a_sentence_and_states_its_default(name):
    context = click.Context(COMMANDS[name])
    for option in COMMANDS[name].params:
        if isinstance(option, click.Option):
            _, shown = option.get_help_record(context)
            is_off_unless_given = option.is_flag and not option.secondary_opts
            ending = "" if is_off_unless_given else r"  \[(default: .+|required)\]"
            assert re.fullmatch(rf"[A-Z]\S* \S+ .+\.{ending}", shown), option.opts


def test_the_weights_that_the_help_states_are_those_of_a_new_store():
    stated = {option.name: option.default_text for option in COMMANDS["rescore"].params}
    for name in Weights.__struct_fields__:
        assert stated[name].endswith(f" {getattr(Weights(), name)}")


def test_a_setting_that_orders_accounts_does_not_stop_the_other_rankings(command):
    Path("credstream.toml").write_text('by = "authenticity"')
    assert "by authenticity" in command("top").stdout
    for name in "stories", "groups", "links":
        command(name)
