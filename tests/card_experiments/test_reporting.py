"""The blocks of a report, through both writers."""

import io
from xml.etree import ElementTree

from rich.console import Console

from card_experiments.arena.fault_notes import report_faults
from card_experiments.reporting import (
    Bold,
    Bullet,
    Cell,
    Subheading,
    TextTable,
    percent,
    percentage_points,
    points,
    show,
    to_html,
)

NAME, SHOWN = "<b>[red]A&B\x1b", r"<b>[red]A&B\x1b"


def printed(*report, width=80):
    console = Console(file=io.StringIO(), width=width)
    show(console, report)
    return console.file.getvalue()


def test_a_figure_and_its_interval_in_each_unit():
    assert percent().with_interval(0.62, 0.58, 0.66) == "62% (58% to 66%)"
    assert percentage_points(1).span(-0.0001, 0.04) == "+0.0 to +4.0"
    assert points().in_full(1.5, -1, 4, "par is 0") == (
        "+1.50 (95% interval -1.00 to +4.00; par is 0)"
    )


def test_users_text_stays_text_in_every_block():
    table = TextTable([NAME, "x"], [Subheading(NAME), [NAME, Cell(NAME, NAME)]], title=NAME)
    report = NAME, Bold(NAME), Bullet(NAME, NAME), table
    page = ElementTree.fromstring(f"<div>{to_html(report)}</div>")
    assert printed(*report).count(SHOWN) == "".join(page.itertext()).count(SHOWN) == 10


def test_two_agents_of_one_name_each_have_their_faults_told():
    faults = [("Mine", {"illegal_moves": n, "exceptions": 0, "timeouts": 0}) for n in (2, 0)]
    assert "Faults of Mine: 2 illegal moves." in report_faults("forfeit", None, faults)


def test_a_table_without_rows_is_not_shown():
    empty = TextTable(["move"], [], title="Mistakes")
    assert printed(empty) == to_html([empty]) == ""


def test_a_wide_table_is_split_with_its_labels_in_each_part():
    table = TextTable(["against", *"123456"], [["expert", *["0.500"] * 6]], can_split=True)
    text = printed(table, width=30)
    assert (text.count("expert"), text.count("0.500")) == (2, 6)
