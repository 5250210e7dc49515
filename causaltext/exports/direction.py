"""Whether more or less of an outcome is better, to judge by its name."""

import re
from collections.abc import Sequence

from causaltext.corpus.roles import Better
from causaltext.exports.product import recognize

# Matched against the name's words, in lower case and joined by single spaces.
UNWANTED = re.compile(
    r"\b(?:un ?sub\w*|un ?follow\w*|un ?like\w*|dis ?like\w*|opt(?:ed)? ?outs?|complain\w*|abuse\w*"
    r"|spam\w*|junk|\w*bounc\w*|churn\w*|cancel\w*|refund\w*|chargebacks?|un ?install\w*|undeliver\w*"
    r"|abandon\w*|attrition|drop ?(?:off|out)s?|exits?|skip(?:s|ped)?|hides?|hidden"
    r"|mut(?:es|ed)|block(?:s|ed)"
    r"|flag(?:s|ged)|lost|down ?votes?|downs|thumbs down|negative feedback|errors?|fail(?:ed|ures?)|toxic\w*"
    r"|costs?|cp[acilmv]|cac|spend|(?:amount|money|budget) spent|position"
    r"|abmeld\w*|abgemeldet|abbestell\w*|beschwerde\w*|absprung\w*|kündigung\w*|kosten"
    r"|bajas?|quejas?|rebotes?|cost[eo]s?|désabonn\w*|désinscri\w*|plaintes?|rebonds?|coûts?"
    r"|descadastr\w*|reclamaç\w*|rejeiç\w*|custos?)\b"
)
# From here on, a name says what is not counted, or what the count is divided by.
QUALIFIER = re.compile(r" (?:per|pro|por|par|excl\w*|except|without|less|minus|after|net of|on)\b")
# These turn a loss into a gain: "Non-bounce visits", "Abandoned cart revenue", "Cost savings".
WANTED = re.compile(
    r"\b(?:no[nt]?|savings?|saved|recover\w*|customer spend)\b|\b(?<!lost )revenue\b(?! lost| churn)"
)
MISSED = re.compile(r"\bnot (?:delivered|opened|clicked|read)\b")


def usual_direction(outcome: str) -> Better:
    """ "Unsubscribe rate" and "Cost per click" are lower; "Clicks per cost" and "Time spent" are higher."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", outcome).replace("/", " per ").lower()
    counted = QUALIFIER.split(" ".join(re.findall(r"[^\W\d_]+", name)))[0]
    is_unwanted = MISSED.search(counted) or (UNWANTED.search(counted) and not WANTED.search(counted))
    return "lower" if is_unwanted else "higher"


def better_of(outcome: str, columns: Sequence[str]) -> Better:
    """As the product that has these columns says, or else by the name."""
    known = recognize(columns)
    return (known and known.better(outcome)) or usual_direction(outcome)
