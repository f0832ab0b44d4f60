"""Drafting a study: measuring a file coarsely, and choosing segments that suit it."""

from bloomlink_owner.drafting.choices import Choices
from bloomlink_owner.drafting.draft import draft_study, study_from
from bloomlink_owner.drafting.explanation import cautions, explain
from bloomlink_owner.drafting.profile import Profile, load_profile, save_profile
from bloomlink_owner.drafting.profiler import describe
from bloomlink_owner.drafting.shared_fields import has_whole_names

__all__ = [
    "Choices",
    "Profile",
    "cautions",
    "describe",
    "draft_study",
    "explain",
    "has_whole_names",
    "load_profile",
    "save_profile",
    "study_from",
]
