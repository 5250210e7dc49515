"""Stock phrases that hold back the point, and those that hurry the reader. Other wordings are missed."""

import re

from causaltext.features.document import Document
from causaltext.features.lexicon import Span
from causaltext.features.title_forms import CLAUSE, in_opening, lower_case


def _any_of(*phrases: str) -> str:
    return rf"(?<!\w)(?:{'|'.join(phrases)})"


_WH = r"(?:why|what|how|who|where|when)\b(?! to\b)"
_VAGUE = "things?|trick|reason|secret|mistake|words?|question|habit|change|idea|fact|way|rule|tip|hack"
_TEASING = "one|simple|weird|little|tiny|easy|surprising|shocking|real|hidden|single|unexpected|strange"
_AMAZING = (
    r"amazing|shocking|surprising|unexpected|incredible|strange|weird|bizarre|big|huge|major|extraordinary"
    r"|brilliant|clever|crazy|amusing|hilarious|disturbing|scary|terrifying|powerful|perfect|simple|secret"
    r"|(?:scari|weird|crazi|funni|nic|cool|sadd|bigg|strang)est|worst|most \w+|brand new"
)
_UNSAID = "things?|twist|ending|response|reaction|reply|answer|message|discovery|surprise|trick|lesson|point"
_DID = "did|does|do|doing|said|says|say|saw|see|found|finds|noticed|discovered|learned|realized|got|made"

find_holding_back = in_opening(
    _any_of(
        # An answer is promised.
        rf"(?:here's|here is|this is|this m(?:ay|ight) be|guess) (?:exactly |just )?{_WH}",
        rf"{CLAUSE}((?:find out|see|hear|look|watch) {_WH})",
        r"here(?:'s| is) (?:one|something|proof)\b",
        r"here(?:'s| is) (?:the|a) (?:\w+ )?(?:answer|thing|catch|problem|clue|hint|way)\b",
        r"the (?!only|main|same)\w+ (?:reason|truth|secret)\b",
        r"the (?:secret|truth|reason) (?:to|about|behind|of|why)\b",
        r"the (?:answer|results?|reason|twist|catch|best part)\?",
        r"what (?:no one|nobody|they|you) (?:\w+ )?(?:tells?|told|don't|didn't|won't|never)\b",
        # The story stops short.
        rf"{CLAUSE}(what (?:he|she|they|it|i|we|happened|this|these))\b[^.?!]{{0,60}}"
        r"(?: (?:is|was|will) |\? \w)",
        r"what (?:happen(?:s|ed)|came|comes) (?:next|when|after|then|if you)\b(?![^.!]*\?)",
        r"what (?:\w+ ){1,3}(?:did|does|said|says|found|saw) (?:next|will|is|was|might|may)\b",
        r"(?:then|until|and|but) (this) happen",
        r"something (?:\w+ ){0,2}happen(?:s|ed)\b",
        r"things? happen(?:s|ed)\b",
        r"(?:his|her|their|the) (?:responses?|reactions?|reply|answers?|results?|ending)"
        r"(?=\?| (?:is|was|are|were|will|might|made|gave|give)\b)",
        r"(?:to explain|explains|to show|shows|reveals) (?:exactly |you |us )?(?:why|what)\b",
        r"what(?:'s)? (?:really|actually)\b(?![^.!]*\?)",
        # A surprise is promised.
        r"(?:blow (?:you away|your mind)|(?:see|saw) (?:it |this |that )?coming|just you wait)\b",
        r"you(?: won't|'ll never| will never| will not| wouldn't|'d never) (?:believe|guess|expect)\b",
        r"(?:will|might|may|gonna|going to) (?:\w+ly )?(?:surprise|shock|amaze|astound|stun) you\b",
        r"you(?:'ll| will| might| may|'d) be (?:surprised|shocked|amazed)\b",
        r"(?:wait|until|till?) (?:(?:until|'?till?) )?you (?:see|hear|find out|learn|realize)\b",
        r"not (?:what|who|why|where|how) you(?:'d| would| might)? (?:think|expect)\b",
        r"(?:#|number )\d+ (?:will|might|made)\b",
        r"(?:wait for it|can you guess)\b",
        # A vague word stands where the point would.
        rf"(?:this|these|the|one) (?:(?:{_TEASING}) ){{1,2}}(?:{_VAGUE}|truth|story)\b",
        rf"(?:this|these|one) (?!way\b)(?:{_VAGUE})\b(?!'|[^.!]*\?)",
        rf"(?:{_DID}|try|read|watch|hear|heard|like|with|of|about|to) (this)(?=[.!:]|$)",
        rf"something (?:\w+ly )?(?:{_AMAZING}|no one|nobody|everyone|you|we|most)\b(?![^.!]*\?)",
        rf"(?:an?|the|one|some) (?:\w+ly )?(?:{_AMAZING}) (?:{_UNSAID})\b(?![^.!]*\?)",
        rf"(?:{_DID}|has|have|there's) (something)\b(?![^.!]*\?)",
    )
)

_DAY = "today|tonight|tomorrow|this week(?:end)?|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_SOON = rf"(?:on |at )?(?:{_DAY}|soon|midnight)|in \w+ (?:hours?|hrs|days?|minutes?)"
_ACT = "act|buy|shop|order|book|register|apply|join|call|donate|give|vote|claim|save|subscribe|sign up|enroll"
_URGENT = re.compile(
    _any_of(
        # Time runs out.
        r"(?:last|final) (?:chance|call|reminder|notice)",
        r"(?:last|final) (?:few )?(?:hours|days?)(?= to | for |[:!]|$)",
        rf"(?:ends?|ending|expires?|expiring|closes?|closing|due|gone) (?:{_SOON})|about to expire",
        rf"(?:{_DAY}|\w+ (?:hours?|days?)) only|only (?:today|tonight)|limited[- ]time(?! in)|flash sale",
        r"time(?: is|'s) (?:running out|almost up|up)|running out of time|clock is ticking|now or never",
        r"before (?:(?:it's|it is|they're|they are) (?:too late|gone)|midnight|prices? (?:go|rise)e?s?)",
        r"deadline(?= is| today| tonight| tomorrow| approach|[:!])|time[- ]sensitive",
        # Stock runs out.
        r"(?:hours?|hrs|days?|minutes?|spots?|seats?|tickets?|few|only \d+) (?:left|remaining|to go(?! to))",
        r"while (?:(?:supplies|stocks?|they|it) lasts?|you (?:still )?can)",
        r"(?:selling|going) (?:out )?fast|almost (?:gone|sold out|over)",
        # The reader is told to hurry.
        r"(?<!a )hurry|urgent(?:ly)?|asap|act (?:fast|quickly)|do(?:n't| not) (?:miss|wait|delay)",
        r"action (?:required|needed)|breaking(?=:| news)",
        rf"(?:{_ACT}|rsvp|renew|watch|read|see|stop|know)(?: this| it| yours)? (?:(?:right )?now|today)",
    )
    + r"\b"
)


def find_urgency(document: Document) -> list[Span]:
    """Anywhere in a text, since a call to act often closes it."""
    return [match.span() for match in _URGENT.finditer(lower_case(document.text))]
