"""What a curious linker or owner could learn from a study, measured by playing one."""

from bloomlink.attacks.audit import ATTACKS, attack
from bloomlink.attacks.exposure import Exposure
from bloomlink.attacks.report import Audit
from bloomlink.attacks.scenario import Scenario

__all__ = ["ATTACKS", "Audit", "Exposure", "Scenario", "attack"]
