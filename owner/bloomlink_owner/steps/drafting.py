"""Before encoding: describing a table, drafting the study, and checking a table against it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.keys import RecipientKey
from bloomlink_common.runtime import progress
from bloomlink_common.runtime.outputs import File, Output, written
from bloomlink_common.study.recipient import Recipient
from bloomlink_common.study.schema import Study
from bloomlink_common.study_file import save_study
from bloomlink_owner import drafting
from bloomlink_owner.drafting import Profile
from bloomlink_owner.reading import ReadOptions, open_table
from bloomlink_owner.reading.options import DEFAULTS
from bloomlink_owner.steps.arguments import Data, as_settings, as_study, say_columns, say_recipient

_PROFILE = Output("a profile", rb'\{\s*"format": \d+,\s*"rows": \d+,\s*"people":')
_STUDY = Output("a study")
_OPTIONS_HEADING = b"# How Bloomlink reads a table\n"
_OPTIONS = Output("a file of reading options", _OPTIONS_HEADING)


def describe(
    data: Data, *, out: File | None = None, force: bool = False, read: ReadOptions = DEFAULTS
) -> Profile:
    """The profile for the study's drafter: kinds of field and coarse rates, with no value."""
    _PROFILE.check(out, force=force, inputs=[data])
    table = open_table(data, read)
    say_columns(table, None)
    profile = drafting.describe(table)
    if out:
        drafting.save_profile(profile, Path(out))
    return profile


def draft(
    data: Data,
    profiles: Sequence[Profile | File] = (),
    *,
    recipient: File | None = None,
    cohort: Sequence[str] | str = (),
    out: File | None = None,
    force: bool = False,
    read: ReadOptions = DEFAULTS,
    **choices: Any,
) -> Study:
    """The study for your rows and the other parties' profiles.

    The `choices` are the other options of `owner init`, such as `scheme` and `standing`.
    """
    _STUDY.check(out, force=force, inputs=[data, *profiles, recipient])
    analyst = _recipient(recipient, cohort)
    chosen = as_settings(drafting.Choices, **choices)
    others = dict(_named_profile(profile, place) for place, profile in enumerate(profiles, 1))
    table = open_table(data, read)
    own = drafting.describe(table, whole_names=drafting.has_whole_names(others.values()))
    study = drafting.study_from([own, *others.values()], chosen)
    study = Study.model_validate({**study.model_dump(), "recipient": analyst})
    say_columns(table, study)
    progress.say(drafting.explain(study))
    say_recipient(study)
    for caution in drafting.cautions(study, {table.source.name: own, **others}):
        progress.warn(caution)
    if out:
        save_study(study, Path(out))
    return study


def check(
    data: Data,
    study: Study | File | None = None,
    *,
    out: File | None = None,
    show_values: bool = False,
    save_options: File | None = None,
    force: bool = False,
    read: ReadOptions = DEFAULTS,
) -> str:
    """A report on gaps, unreadable and over-frequent values, and the rows too empty to link.

    With `out`, a page for an approver is written there: what this table discloses under the study.
    With `save_options`, `read` is written to a file that `ReadOptions.load` reads.
    """
    from bloomlink_owner.check import faults
    from bloomlink_owner.check.report import check_report
    from bloomlink_owner.disclosure.facts import measure
    from bloomlink_owner.disclosure.page import DISCLOSURE_PAGE, disclosure_page

    if out and not study:
        raise BloomlinkError("The disclosure page describes one study. Pass --study too.")
    DISCLOSURE_PAGE.check(out, force=force, inputs=[data, study, read.layout])
    _OPTIONS.check(save_options, force=force, inputs=[data, study, read.layout])
    agreed, table = as_study(study) if study else None, open_table(data, read)
    say_columns(table, agreed)
    report = check_report(faults.check(table, agreed), show_values=show_values)
    if out and agreed:
        page = disclosure_page(measure(table, agreed), agreed)
        with written(Path(out)) as file:
            file.write(page.encode())
    if save_options:
        with written(Path(save_options)) as file:
            file.write(_OPTIONS_HEADING + read.to_toml(Path(save_options).parent).encode())
    return report


def _recipient(key: File | None, cohort: Sequence[str] | str) -> Recipient | None:
    entries = [cohort] if isinstance(cohort, str) else cohort
    if key is None:
        if entries:
            raise BloomlinkError("--cohort says whose rows an analyst gets. Add --recipient.")
        return None
    parties = dict.fromkeys(name.strip() for entry in entries for name in entry.split(","))
    public = RecipientKey.load(Path(key))
    try:
        return Recipient(key=public.sealing.hex(), cohort=tuple(parties))
    except ValueError:
        raise BloomlinkError(
            "--cohort takes the names that the parties will have at the linker, such as registry."
        ) from None


def _named_profile(profile: Profile | File, place: int) -> tuple[str, Profile]:
    if isinstance(profile, Profile):
        return f"profile {place}", profile
    return os.fspath(profile), drafting.load_profile(Path(profile))
