import shutil
from collections import Counter
from datetime import timedelta
from html.parser import HTMLParser
from urllib.parse import quote

import numpy as np
import ordeals
import postgres
import pytest
from making import blocks, grain, save_png, tiny_project

from sts_napari.cli.main import main
from sts_napari.errors import UserError
from sts_napari.kinds import Kind
from sts_napari.project import holding
from sts_napari.project.erasing import erase_patient
from sts_napari.project.holding import hold, hold_next
from sts_napari.project.home import existing_project
from sts_napari.project.importing import import_scans
from sts_napari.project.masks import Work
from sts_napari.project.members import set_role
from sts_napari.project.opening import overview, read_case_scan, read_record
from sts_napari.project.payoff import add_effort
from sts_napari.project.project import LoginError, Project
from sts_napari.project.report import tables
from sts_napari.project.report_page import page
from sts_napari.project.review import Remark, Review
from sts_napari.project.saving import ConflictError, save_work
from sts_napari.project.second_opinions import set_share
from sts_napari.project.store import Packed
from sts_napari.project.tags import set_tag
from sts_napari.project.teaming import make_team
from sts_napari.project.terms import Grade, Role, State, Tag
from sts_napari.project.verifying import check_project
from sts_napari.project.versions import model_in_use
from sts_napari.project.workflow import grade, submit
from sts_napari.project.worklist import status

MARKUP = "<b>Rev</b> & co"


@pytest.fixture
def team(tmp_path, server):
    """Two annotators and a reviewer, on three cases."""
    make_team(tiny_project(tmp_path, 3), server.new_database())
    people = [Project(tmp_path / "project", author=name) for name in ("A", "B", MARKUP)]
    for person, role in zip(people, (Role.ANNOTATOR, Role.ANNOTATOR, Role.REVIEWER), strict=True):
        set_role(person, person.author, role)
    return people


def queue(person):
    return [row.id for row in overview(person).queue]


def take(person):
    return hold_next(person, queue(person))


def test_one_command_makes_a_team_project_that_opens_at_any_path(tmp_path, server, monkeypatch):
    monkeypatch.delenv("PGPASSWORD")
    solo, share, url = tiny_project(tmp_path, 2), tmp_path / "share", server.new_database()
    grade(solo, 1, Work(blocks(11)), Grade.EXCELLENT, Review("牙"))
    before = read_record(solo, 1).history
    words = ["team", str(solo.folder), "--folder", str(share), "--reviewer", "R", "--database"]
    assert main([*words, url]) == 1 and read_record(solo, 1).history == before
    assert main([*words, url.replace("@", f":{quote(postgres.PASSWORD, safe='')}@")]) == 0
    assert existing_project(solo.folder).folder == share
    assert not any(b"Planted" in file.read_bytes() for file in share.rglob("*") if file.is_file())

    import_scans(Project(share), save_png(tmp_path / "scans/late.png", grain(3)))
    shutil.rmtree(tmp_path / "scans")
    (tmp_path / "Z").mkdir()
    elsewhere = Project(share.rename(tmp_path / "Z/mounted"))
    assert read_record(elsewhere, 1).history == before and not check_project(elsewhere).problems
    assert np.array_equal(read_case_scan(elsewhere, 3).array, grain(3))
    erase_patient(elsewhere, 3)
    assert not [*elsewhere.folder.rglob("late.png")]
    with pytest.raises(UserError, match="not empty"):
        make_team(tiny_project(tmp_path / "second", 1), url)
    monkeypatch.setenv("STS_NAPARI_HOME", str(tmp_path / "another computer"))
    with pytest.raises(LoginError):
        Project(elsewhere.folder)


def test_a_case_goes_round_the_team_and_the_report_traces_it(team):
    a, b, reviewer = team
    model = model_in_use(a, Kind.PXI).id
    assert (take(a), take(b), take(reviewer)) == (1, 2, None)

    def drawn(*codes):
        return Work(blocks(*codes), model_id=model, origin=Packed.of(blocks(12, 11)))

    add_effort(a, 1, 90, 4)
    submit(a, 1, drawn(12, 11, 22))
    with pytest.raises(UserError, match="only reviewers"):
        grade(a, 1, drawn(12, 11, 22), Grade.EXCELLENT)
    assert (take(a), take(reviewer)) == (3, 1)
    changes = read_record(reviewer, 1).changes
    assert (changes.since, changes.teeth) == ("the draft", [22])
    with pytest.raises(UserError, match="another reviewer"):
        grade(reviewer, 1, drawn(12, 11, 21), Grade.EXCELLENT)
    grade(
        reviewer, 1, drawn(12, 11, 22), Grade.EXCELLENT, Review(remarks=(Remark(22, Grade.POOR),))
    )
    assert take(reviewer) is None and 1 not in queue(b) and take(a) == 1

    submit(a, 1, drawn(12, 11, 0, 22))
    assert (take(a), take(reviewer)) == (3, 1)
    assert read_record(reviewer, 1).changes.since == "the last review"
    grade(reviewer, 1, drawn(12, 11, 0, 22), Grade.GOOD)
    assert (take(reviewer), take(a)) == (None, 1)
    for overrule, words in ((False, "22 was graded poor"), (True, "Only a reviewer")):
        with pytest.raises(UserError, match=words):
            submit(a, 1, drawn(12, 11, 22), overrule=overrule)
    assert submit(a, 1, drawn(12, 11, 0, 22, 22)) is State.ACCEPTED

    set_tag(b, 1, Tag.APPLIANCE, on=True)
    found = {table.title.split()[0] + table.head[0]: table.rows for table in tables(b)}
    twice = Counter({Grade.POOR: 1, Grade.GOOD: 1})
    assert found["Dentists,Dentist"][1] == ["A", "annotator", 1, "1.5", 0, twice]
    assert found["GradesTag"] == [[tag, twice] for tag in ("adult", "appliance", "missing teeth")]
    assert ["22", twice] in found["GradesTooth (FDI)"]
    ((case, revision, draft, hands, _, graded_by, _),) = found["WhereCase"]
    assert (case, revision, draft, hands, graded_by) == (1, 5, "panoramic model 1", "A", MARKUP)

    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed(html := page(tables(b)))
    assert MARKUP in texts and not tags & {"b", "script", "link", "img"} and "scan 1" not in html


def test_a_hold_keeps_others_out_until_its_computer_dies(team, monkeypatch):
    a, b, _ = team
    assert (hold(a, 1), hold(b, 1), queue(b)) == (None, "A", [2, 3])
    with pytest.raises(ConflictError, match="A has case 1 open"):
        save_work(b, 1, Work(blocks(11)))
    with monkeypatch.context() as patch:
        patch.setattr(holding, "HOLD", timedelta(0))
        hold(a, 1)
    assert (hold(b, 1), hold(a, 1)) == (None, "B")


def test_only_one_retraining_runs_even_where_the_share_has_no_file_locks(team, tmp_path):
    lock = team[0].lock("retraining", "taken")
    other = Project(shutil.copytree(team[0].folder, tmp_path / "another view"))
    with pytest.raises(UserError, match="taken"):
        other.lock("retraining", "taken")
    lock.release()
    other.lock("retraining", "taken").release()


def test_a_second_opinion_is_blind_compared_and_never_a_label(team):
    a, b, reviewer = team
    set_share(a, 1)
    assert status(a)["cases"] == 3 and queue(a) == [1, 2, 3, 4, 5, 6]
    hold(a, 1)
    submit(a, 1, Work(blocks(12, 11, 21)))
    assert hold_next(a, [4, 2]) == 2 and hold_next(b, [4]) == 4
    assert read_record(b, 4).work is None
    for person, case in ((a, 4), (b, 1), (reviewer, 4)):
        with pytest.raises(UserError, match="blind"):
            hold(person, case)
    assert submit(b, 4, Work(blocks(12, 11, 11, 22))) is State.GIVEN
    assert queue(reviewer) == [1] and take(b) == 3
    with pytest.raises(UserError, match="only compared"):
        grade(reviewer, 4, Work(blocks(12, 11, 11, 22)), Grade.EXCELLENT)
    (rows,) = (table.rows for table in tables(a) if "agreement" in table.title)
    assert [(row[0], row[2]) for row in rows] == [
        ("11", "0.667"),
        ("12", "1.000"),
        ("21", "0.000"),
        ("22", "0.000"),
        ("all", "0.417"),
    ]


def test_a_team_works_through_a_crash_of_the_server(tmp_path, server):
    assert ordeals.team_with_a_restart(tmp_path, server, dentists=5, cases=25, deeds=30) >= 30
