"""Every name that 0.1.0's docs show is still where they show it."""

from pkgutil import resolve_name

import pytest

DOCUMENTED = {
    "bloomlink": "BloomlinkError ReadOptions describe draft encode evaluate fetch integrate link "
    "new_secret submit",
    "bloomlink.attacks": "Scenario attack",
    "bloomlink.evaluation": "blocking cluster_types confusion merge_curve pair_curve pairwise",
    "bloomlink.integration.settings": "Settings",
    "bloomlink.synth": "Recipe synthesise",
    "bloomlink.synth.changes": "on one_of sometimes swap",
    "bloomlink.synth.corruptions": "deleted inserted",
    "bloomlink_common.channel": "Route",
    "bloomlink_common.study_file": "load_study",
    "bloomlink_linker.options": "Options",
    "bloomlink_linker.search": "Plan Scan candidates tree_leaves",
    "bloomlink_linker.search.exact": "scan_leaves scan_queries",
    "bloomlink_linker.search.joining": "join_all join_keys",
    "bloomlink_linker.search.trees": "grow_tree",
    "bloomlink_owner.drafting": "draft_study",
    "bloomlink_owner.encoding": "encode_file",
    "bloomlink_owner.encoding_frames": "encode_frame",
    "bloomlink_owner.reading": "open_table",
    "bloomlink_owner.secret": "new_secret",
    "bloomlink_owner.spark": "encode_spark_table open_spark_table",
}


@pytest.mark.parametrize("module", DOCUMENTED)
def test_a_documented_name_can_be_imported_and_called(module):
    if module.endswith(".spark"):
        pytest.importorskip("pyspark")
    for name in DOCUMENTED[module].split():
        assert callable(resolve_name(f"{module}:{name}")), name
