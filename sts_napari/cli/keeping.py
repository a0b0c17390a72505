"""The commands that look after a project: its team, its safety and its overview."""

import getpass
from argparse import Namespace

from sts_napari.errors import UserError
from sts_napari.progress import Outcome, Report
from sts_napari.project.home import existing_project, project_folder_for


def team(options: Namespace, report: Report) -> Outcome:
    from sts_napari.project.members import members, set_role
    from sts_napari.project.project import database_of
    from sts_napari.project.second_opinions import set_share, share_of
    from sts_napari.project.teaming import make_team
    from sts_napari.project.terms import Role
    from sts_napari.settings import remember_login

    outcome = Outcome()
    if options.login and (database := database_of(project_folder_for(options.project))):
        remember_login(database, options.login, getpass.getpass(f"{options.login}'s password: "))
    if options.database:
        outcome = make_team(
            existing_project(options.project), options.database, options.folder, report
        )
    project = existing_project(options.project)
    if not project.is_team:
        raise UserError("This is one dentist's project. --database turns it into a team's.")
    for role in Role:
        for name in getattr(options, role):
            set_role(project, name, role)
    if options.second_opinion is not None:
        set_share(project, options.second_opinion / 100)
    with project.reading() as db:
        lines = [
            outcome.summary,
            f"Database: {project.database}",
            f"Second opinions: {share_of(db):.0%}",
        ]
        lines += [f"{role}: {name}" for name, role in members(db).items()]
    outcome.summary = "\n".join(filter(None, lines))
    return outcome


def report(options: Namespace, _: Report) -> Outcome:
    from sts_napari.project.report_page import write_report

    return write_report(
        existing_project(options.project), options.output, overwrite=options.overwrite
    )


def check(options: Namespace, report: Report) -> Outcome:
    from sts_napari.project.verifying import check_project

    return check_project(existing_project(options.project), report)


def backup(options: Namespace, report: Report) -> Outcome:
    from sts_napari.project.backups import back_up

    return back_up(existing_project(options.project), options.output, report)


def restore(options: Namespace, report: Report) -> Outcome:
    from sts_napari.project import backups

    return backups.restore(options.backup, options.project, report)


def erase(options: Namespace, _: Report) -> Outcome:
    from sts_napari.project.erasing import erase_patient, foresee

    project = existing_project(options.project)
    if options.yes:
        return erase_patient(project, options.case)
    erasure = foresee(project, options.case)
    would = f"This would erase {erasure.cases_in_words} for good. {erasure.models_in_words}"
    return Outcome(would, ["Nothing was erased. Add --yes to go ahead."])
