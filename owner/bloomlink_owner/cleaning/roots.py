"""One formal name behind each nickname.

The `nicknames` package relates many names to many, and following all its links joins most names
into one. So the common formal names below never merge, and a nickname that several of them share
goes to the earliest.
"""

from functools import cache

import polars as pl
from nicknames import NickNamer

from bloomlink_owner.cleaning.text import alphanumeric, without_umlauts

# Roughly the commonest first. After a root come its other spellings, and nicknames that it claims.
_FORMAL = """james jamie jimmie, john jon jack jno, robert bobbie robt, michael micheal mickey,
    william bill billy billie will willie willy wm, mary, david, joseph josef, richard rickey,
    elizabeth elisabeth, charles chas, thomas thos, christopher kristopher, daniel, patricia,
    matthew mathew, jennifer, anthony antony, margaret, donald, paul, mark marc, andrew, linda,
    katherine catherine kathryn catharine katharine cathryn kathleen cathleen kate katie kathy,
    steven stephen, kenneth, barbara, edward ted teddy, george geo, joshua, susan suzanne susanna,
    brian bryan, kevin, ronald, timothy, jessica, jason, jeffrey jeffery geoffrey, sarah sara,
    dorothy, karen, nancy, ryan, jacob, gary, nicholas nicolas, eric erik erick, lisa, jonathan
    jonathon, sandra, lawrence laurence, deborah debra debora, justin, scott, brandon, benjamin,
    samuel, frank francis, gregory, alexander, raymond, patrick, helen, ashley, kimberly kimberley,
    donna, emily, carol carole, michelle michele, amanda, melissa, stephanie, rebecca rebekah,
    laura, sharon, cynthia, amy, shirley, angela, ann anne anna, brenda, pamela, nicole nichole,
    ruth, samantha, christine christina kristine kristina, emma, virginia, rachel rachael, carolyn
    caroline, janet, maria, heather, diane diana, julie julia, joyce, victoria, kelly kelley kelli,
    joan, evelyn, lauren, judith, olivia, frances, martha, cheryl, megan meghan meg, andrea, hannah,
    jacqueline, jean, alice, gloria, teresa theresa, doris, janice, marie, madison, grace, abigail,
    marilyn, beverly, denise, dennis, gerald jerry, tyler, aaron, jose, henry harry, douglas, adam,
    peter, nathan nathaniel, zachary zachariah, walter, kyle, harold, carl karl, jeremy jeremiah,
    keith, roger, arthur, terence terrence terrance, sean shawn shaun, christian, ethan, austin,
    albert, jesse, bruce, noah, jordan, dylan, ralph, roy, alan allen allan, wayne, eugene, juan,
    gabriel, louis lewis, russell, randall randolph, vincent, philip phillip, logan, frederick
    fredrick frederic fredric, alfred, howard, bradley, leonard, theodore, stanley, ernest, martin,
    victor, herbert, edwin, edmund, bernard, clifford, melvin, marvin, curtis, rodney, norman,
    calvin, leslie, wesley, amber, danielle, rose, brittany, natalie, sophia sofia, alexis, lori,
    kayla, jane, charlotte, isabel isabella isabelle, alexandra alexandria, eleanor, ellen, elaine,
    eileen, irene, louise, lucy lucille, lillian, florence, mildred, josephine, constance, veronica,
    valerie, vanessa, melanie, monica, erin, erica erika, tiffany, crystal, kristen kristin, allison
    alison, alicia, paula, rita, anita, wanda, edna, edith, esther, clara, claire, eva, ava, mia,
    ella, lily, leah, amelia, audrey, sylvia, sheila, wendy, dawn, robin, tracy traci, holly, tara,
    dana, gail, joanne joanna, caitlin kaitlyn katelyn, madeline madelyn madeleine, gabrielle
    gabriella gabriela, roberta, ian, ivan, liam, luke lucas, mason, jackson, evan, owen, oliver,
    isaac, elijah, caleb, cody, cameron, connor, leo, leon, earl, glenn glen, dale, dean, todd,
    craig, neil, jay, lee, troy, carlos, luis, antonio, miguel, manuel, francisco, pedro, ricardo,
    roberto, eduardo, johannes, cassandra, maureen, marion, june, rosa, ana, lloyd, vernon, cecilia,
    felix, georgia, angel, lois, micah, nora, cole, brady, ross, stella, casey, mariah, brandy,
    kara, ivy, joy, bryant"""


def _cleaned(names: list[str]) -> list[str]:
    cleaning = without_umlauts(alphanumeric(pl.first()))
    return pl.DataFrame([names]).select(cleaning).to_series().to_list()


@cache
def roots() -> dict[str, str]:
    """The root of each cleaned given name that is not its own. A root's root is itself."""
    nicknames = NickNamer().nickname_lookup
    groups = [group.split() for group in _FORMAL.split(",")]
    found = {name: group[0] for group in groups for name in group}
    rarer = sorted(nicknames.keys() - found.keys(), key=lambda name: (-len(nicknames[name]), name))
    claims = [
        (nickname, group[0], formal)
        for group in (*groups, *([name] for name in rarer))
        for formal in group
        for nickname in sorted(nicknames.get(formal, ()))
        if len(nickname) <= len(formal) or group[0] in found
    ]
    common = set(found.values())
    # Among common names, a nickname goes first to one that holds its start.
    claims.sort(key=lambda claim: (claim[1] not in common, claim[0][:2] not in claim[2]))
    for nickname, root, _ in claims:
        if found.setdefault(root, root) == root:
            found.setdefault(nickname, root)
    pairs = zip(_cleaned(list(found)), _cleaned(list(found.values())), strict=True)
    return {name: root for name, root in pairs if name != root}


@cache
def formal_names() -> dict[str, list[str]]:
    """For each cleaned name in the table, the roots that it may stand for, the likeliest first."""
    root, lookup = roots(), NickNamer().nickname_lookup
    rank = {group.split()[0]: place for place, group in enumerate(_FORMAL.split(","))}
    pairs = sorted((formal, short) for formal, own in lookup.items() for short in own)
    formals, shorts = (_cleaned(list(names)) for names in zip(*pairs, strict=True))
    others: dict[str, set[str]] = {name: set() for name in (*formals, *root, *root.values())}
    for formal, short in zip(formals, shorts, strict=True):
        others.setdefault(short, set()).add(root.get(formal, formal))
    return {
        name: sorted(
            own | {root.get(name, name)},
            key=lambda formal: (
                formal != root.get(name, name),
                rank.get(formal, len(rank)),
                formal,
            ),
        )
        for name, own in sorted(others.items())
    }
