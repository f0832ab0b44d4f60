"""What a curious linker could learn from a study, measured by playing one."""

from bloomlink.attacks.audit import ATTACKS, Audit, attack
from bloomlink.attacks.staging import Scenario
from bloomlink.attacks.tally import Exposure

__all__ = ["ATTACKS", "Audit", "Exposure", "Scenario", "attack"]
