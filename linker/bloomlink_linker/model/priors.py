"""Every prior of the Fellegi–Sunter model. docs/model.md says which were tuned."""

from bloomlink_common.study.vocabulary import Kind

USUAL_M = (0.85, 0.06, 0.04, 0.02, 0.03)
"""Where m starts, from equal to different."""
PRIOR_PAIRS = 10
"""The weight of USUAL_M and USUAL_STAYERS, in pairs."""
MOST_DIFFERENT = {Kind.GIVEN: 0.3, Kind.FAMILY: 0.3, Kind.BIRTH_DATE: 0.2, Kind.SEX: 0.1}
MOST_DIFFERENT |= {Kind.PARENT: 0.3, Kind.MOTHER_BIRTH_DATE: 0.2, Kind.DEATH_DATE: 0.2}
MOST_DIFFERENT |= {Kind.BIRTH_ORDER: 0.05, Kind.SUFFIX: 0.0003}
"""The greatest m of the level `different`. Pairs that differ more often are relatives."""
MOST_DIFFERENT_OTHERWISE = 0.9
USUAL_SWAPPED, MOST_SWAPPED = 0.005, 0.2
"""Where the share of matches with exchanged names starts, and the most that it can be."""
SPOUSES_OF_ONE_AGE = 12
"""Relatives of two sexes share a year of birth so many times as often as strangers."""
USUAL_STAYERS = 0.8
"""The share of related pairs that have the whole address in common."""
FIRST_MATCHES, FIRST_TWINS = 0.5, 0.02
"""The share of the candidates that start as matches, and as twins and as juniors."""
LEAST_RELATIVES = (0.012, 0.016, 1)
"""For each row that has a relative, the fewest pairs of twins, juniors and other relatives."""
PRIOR_TWINS = 100
"""The weight, in pairs, of SHARED's figure for the sex of twins."""
TWIN_CAUTION = 1.5
"""Twins count so much more than was fitted, as to merge them is worse than to miss a link."""
RELATIVES_PRIOR_PAIRS = 20
"""How firmly relatives within parties and across them are held to one rate."""
MOST_OVERLAP = 0.8
"""In the odds of a pair with no rival, the most of a party's people that another holds."""
FEW_HOUSEHOLDS, FEW_RELATIVES = 0.03, 0.8
"""Where under so many people have a relative in a file, each round keeps this share of them."""
SHARED: dict[Kind, tuple[float, float, float]] = {
    Kind.GIVEN: (0, 1, 0),
    Kind.MIDDLE: (0.3, 0.7, 0.3),
    Kind.FAMILY: (0.9, 1, 0.9),
    Kind.PARENT: (1, 0.5, 0.6),
    Kind.BIRTH_DATE: (1, 0, 0),
    Kind.SEX: (0.2, 1, 0),
    Kind.BIRTH_PLACE: (1, 0.5, 0.5),
    Kind.PHONE: (0.6, 0.6, 0.6),
    Kind.EMAIL: (0.1, 0.1, 0.03),
    Kind.SUFFIX: (1, 0.15, 0),
    Kind.BIRTH_ORDER: (0.02, 0, 0),
    Kind.MOTHER_BIRTH_DATE: (1, 0, 0.4),
    Kind.DEATH_DATE: (0.1, 0, 0),
}
"""The chance that twins, a parent and a junior, and other relatives have one true value."""
SHARED_IDENTIFIER = 0.005
"""The same for an identifier, unless a file shows more."""
ACCIDENTAL_ADDRESS = 0.1
"""The share of an address part's u that is left for pairs who do not really share that part."""
ECHO = (0, 0.05, 0.15, 0.3, 0)
"""The least u of an email or a parent where names agree, and of a postcode where towns do."""
UNLIKE_WEIGHT = 0.05
"""In the fit, the weight of a pair that differs in all that is personal, if most are found."""
RECURRING_ERROR = 0.3
"""The chance that a further copy of a record repeats a quite wrong given name or birth date."""
STRANGER_WEIGHT = 0.1
"""In a cluster's average, the weight of a pair that has too little in common to be judged."""
KEYLESS_WEIGHT = 0.03
"""The same for two records that hold every anchor and share none."""
FATAL_ERRORS = 0.4
"""For each found pair with a grave error in a field that every anchor needs, so many are lost."""
LONE_KEYS = (0.7, 2)
"""The least and most pairs lost for each one that has several faults and shares just one key."""
HIDDEN_FAULTS = 0.08
"""Up to this share of keys differ though their fields count as equal, as a nickname's may."""
BRIDGED = 0.6
"""The share of pairs without a key that a third row of their person joins, if there is one."""
CALIBRATED_PAIRS, LARGEST_CORRECTION = 30, 4
"""The odds of a pattern with so many pairs are raised to fit their number, by at most so much."""
