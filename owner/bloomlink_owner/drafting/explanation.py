"""What a draft chose, and what it cannot do, in words."""

import itertools
import math
from collections.abc import Mapping

from bloomlink_common.study.schema import Study
from bloomlink_common.study.segments import SegmentKind
from bloomlink_common.study.vocabulary import split_feature
from bloomlink_owner.drafting.profile import Profile
from bloomlink_owner.drafting.shared_fields import at_common_resolution


def explain(study: Study) -> str:
    lines = [
        f"Scheme: {study.scheme}, for {study.expected_rows:,} rows in all, "
        f"{8 * study.width:,} bytes a record."
    ]
    for spec in study.filters:
        total = sum(spec.weights.values())
        shares = ", ".join(f"{name} {weight / total:.0%}" for name, weight in spec.weights.items())
        diffusion = f", XOR of {spec.xor}" if spec.xor > 1 else ""
        lines.append(f"  filter  {spec.bits} bits{diffusion}: {shares}")
    lines += [f"  anchor  {' + '.join(anchor.on)}" for anchor in study.anchors]
    return "\n".join(lines)


def cautions(study: Study, parties: Mapping[str, Profile]) -> list[str]:
    """What the drafter should know before the parties encode."""
    found = []
    if not study.scheme.has_anchors:
        found.append(
            f"a curious linker can re-identify most people under {study.scheme}. "
            "Use it only with a linker that you fully trust."
        )
    surprise = {f.base: f.surprise[0] for f in reversed(study.fields) if f.surprise}
    supplied = zip(parties, at_common_resolution(list(parties.values())), strict=True)
    for (one, first), (other, second) in itertools.combinations(supplied, 2):
        shared = {name for name in study.kinds if first.field(name) and second.field(name)}
        if not _share_a_segment(study, shared):
            found.append(
                f"{one} and {other} share no segment, so their rows can be linked only through "
                "a third party's. Give them another identifying column in common."
            )
    if sum(surprise.values()) < math.log2(study.expected_rows) + 3:
        found.append(
            f"these fields cannot identify people among {study.expected_rows:,} rows. "
            "Add a column such as birth date or address."
        )
    return found


def _share_a_segment(study: Study, shared: set[str]) -> bool:
    needs = all if study.scheme.has_anchors else any
    return any(
        needs(split_feature(feature)[0] in shared for feature in segment.features)
        for segment in study.segments
        if segment.kind not in (SegmentKind.LOCKED, SegmentKind.TAGS)
    )
