"""What a clause says about rates, and how much that matters. Quoted names are those of the lists in english.toml."""

from collections.abc import Iterator, Set
from typing import NamedTuple

from freight.plugins.scorers.lexicon.words import MOVES, Clause, Word

PRICES = frozenset({"index", "rates", "prices", "elsewhere"})
CONDITIONS = frozenset({"tight", "slack"})
QUANTITIES = CONDITIONS | {"demand", "supply"}
TOPICS = PRICES | QUANTITIES
REACH = 3  # tokens across which one word acts on another
LOOK_BACK = 8  # listed words across which a move finds its subject


class Rank(NamedTuple):
    """The grounds on which one statement gives way to another, the weightiest first. The lowest rank leads."""

    is_beside_the_point: bool  # about shares, profits or the dollar, or a reason that does not name rates
    is_reason: bool
    not_about_the_index: bool
    not_about_rates: bool
    is_background: bool  # a high, a low or the change over a longer period, and not the day's move
    is_lesser: bool


class Statement(NamedTuple):
    sign: int  # +1 if rates rise, −1 if they fall, 0 if they hold
    rank: Rank


def statements(clause: Clause) -> Iterator[Statement]:
    words = clause.words
    topics = {place: _topic(words, place) for place in range(len(words)) if _is_move(words, place)}
    for place, topic in topics.items():
        is_background = "level" in words[place].lists or _is_over_a_period(words, place)
        yield Statement(_move(words, place, topic), _rank(clause, topic, is_background))
    moved = {name for topic in topics.values() for name in topic}
    for place, word in enumerate(words):
        if (word.lists & CONDITIONS) - moved:
            yield Statement(_condition(words, place), _rank(clause, word.lists))
    if sign := _closure(words):
        yield Statement(sign, _rank(clause, set()))


def _rank(clause: Clause, topic: Set[str], is_background: bool = False) -> Rank:
    return Rank(
        is_beside_the_point="elsewhere" in topic or (clause.is_reason and not topic & {"index", "rates"}),
        is_reason=clause.is_reason,
        not_about_the_index="index" not in topic,
        not_about_rates="rates" not in topic,
        is_background=is_background,
        is_lesser=clause.is_lesser,
    )


def _is_move(words: list[Word], place: int) -> bool:
    lists = words[place].lists
    if lists.isdisjoint(MOVES | {"more", "less"}):
        return False
    before = _beside(words, place, -1)
    if "from" in before and not before & MOVES:  # "falls from a record high" says one thing
        return False
    if "undoing" in lists and _beside(words, place, -1, reach=1) & MOVES:  # and so does "rally fades"
        return False
    if "relieving" in lists and "closed" in before | _beside(words, place, 1):  # "lifts restrictions" is no rise
        return False
    if lists & MOVES:
        return True
    # "Builds", "thin" and "firm" have other meanings, so they need a topic beside them.
    follows_price = _beside(words, place, -1, reach=0) & {"index", "rates", "prices"}
    return bool(follows_price or (before | _beside(words, place, 1, reach=1)) & QUANTITIES)


def _topic(words: list[Word], place: int) -> Set[str]:
    """What a move speaks of: its object ("cuts output", "sinks rates"), or else its subject."""
    earlier = (word.lists & TOPICS for word in reversed(words[max(0, place - LOOK_BACK) : place]))
    subject, following = next(filter(None, earlier), frozenset()), _beside(words, place, 1) & TOPICS
    if "of_prices" in words[place].lists:  # "A growing fleet weighs" does not say that the fleet shrinks.
        return following & PRICES or subject & {"index", "rates", "prices"}
    return following if "index" in following or (following and not subject & PRICES) else subject


def _move(words: list[Word], place: int, topic: Set[str]) -> int:
    lists = words[place].lists
    if "flat" in lists:
        return 0
    sign = 1 if lists & {"up", "more"} else -1
    if topic & CONDITIONS:
        sign *= _condition(words, _nearest(words, place, topic))
        if "judging" in lists:  # Congestion that worsens grows.
            sign = -sign
    elif "supply" in topic:
        sign = -sign
    return sign * _turn(words, place)


def _condition(words: list[Word], place: int) -> int:
    """A shortage raises rates and a glut lowers them, unless it is one of cargo."""
    lists = words[place].lists
    beside = _beside(words, place, 1, reach=1) & QUANTITIES or _beside(words, place, -1, reach=1)
    of_cargo = "amount" in lists and "demand" in beside
    return (1 if "tight" in lists else -1) * (-1 if of_cargo else 1) * _turn(words, place)


def _closure(words: list[Word]) -> int:
    """A closed loading port takes cargo off the market. Any other closed port or passage ties up ships."""
    events = [place for place, word in enumerate(words) if word.lists & {"closed", "opened"}]
    named = {name for word in words for name in word.lists}
    if not (events and named & {"loading_port", "passage"}):
        return 0
    last = events[-1]  # "Storm-hit port reopens"
    is_closed = "closed" in words[last].lists
    before, after = _beside(words, last, -1), _beside(words, last, 1, reach=1)
    if "negation" in before or (before | after) & {"relieving", "ending"}:
        is_closed = not is_closed
    return (1 if is_closed else -1) * (-1 if "loading_port" in named else 1)


def _turn(words: list[Word], place: int) -> int:
    """−1 if the word is denied, halted or undone. Two such turns cancel: "fails to halt slide"."""
    can_end = bool(words[place].lists & {"streak", *CONDITIONS})
    turning = {"negation", "reversing", "ending"} if can_end else {"negation", "reversing"}
    turn = -1 if _is_undone(words, place) or (can_end and "ending" in _beside(words, place, 1, reach=0)) else 1
    if "period" in _beside(words, place, -1, reach=1):  # "snaps three-week rally"
        place -= 1
    for earlier in (place, place - 1):
        if not _beside(words, earlier, -1) & turning:
            break
        turn = -turn
    return turn


def _is_undone(words: list[Word], place: int) -> bool:
    """A word that can turn the move on either side takes the later one: in 反弹结束连跌, the fall is over."""
    after = _beside(words, place, 1, reach=1)
    return "undoing" in after and not ("reversing" in after and _beside(words, place + 1, 1) & MOVES)


def _is_over_a_period(words: list[Word], place: int) -> bool:
    return "period" in _beside(words, place, -1) | _beside(words, place, 1, reach=1)


def _nearest(words: list[Word], place: int, lists: Set[str]) -> int:
    near = range(max(0, place - LOOK_BACK), min(len(words), place + 2))
    return min((other for other in near if words[other].lists & lists), key=lambda other: abs(other - place))


def _beside(words: list[Word], place: int, way: int, reach: int = REACH) -> frozenset[str]:
    """The lists of the listed word before (−1) or after (+1), if at most `reach` tokens lie between."""
    if not 0 <= place + way < len(words):
        return frozenset()
    first, second = sorted([place, place + way])
    return words[place + way].lists if words[second].start - words[first].stop <= reach else frozenset()
