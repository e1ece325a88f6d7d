"""What a column's name says about its numbers: that they are ids, codes, dates or measures."""

import re
from collections.abc import Callable


def _names_like(pattern: str) -> Callable[[str], bool]:
    search = re.compile(pattern).search
    return lambda name: search(name) is not None


_WORD_START = r"(?:^|[\W_]|(?<=[a-z])(?=[A-Z]))"
_NUMBERED_THING = (
    "client|customer|cust|account|acct|policy|invoice|order|member|patient|employee|student|user"
    "|serial|ticket|card|loan|case|claim|contract|record|phone|reference|transaction|tracking"
)
# Under these, only "id" marks an identifier: an item number may be a count.
_NAMED_THING = (
    "emp|cus|product|prod|item|person|subject|store|session|visit|trans|txn|app|obs|shop|site"
    "|school|region|group|dept|vendor|supplier|household|hh|movie"
)
is_id = _names_like(
    r"(?i:(?:^|[\W_])(?:id|uuid)\W*$|\w[\W_]+(?:key|no|nr)\W*$|^id[\W_]"
    r"|^(?:(?:tele)?phone|ssn|ean|isbn|imei|sku)$"
    rf"|^(?:{_NUMBERED_THING})[\W_]*(?:id|no|nr|num|nbr|number|#)$"
    rf"|^(?:{_NAMED_THING})id$|nummer$)|[a-z]I[dD]$|^[iI]d[A-Z]"
)
_UNIT = re.compile(
    r"(?i)^(?:subject|subj|patient|participant|respondent|person|individual|user|customer|client"
    r"|member|student|employee|household|family|site|cent(?:re|er)|clinic|hospital|school|batch"
    r"|cluster|account|e.?mail|mrn|pid|u?subjid)[\W_]*(?:no|nr|num|number|code|name)?\W*$"
)
# Such a column may number the rows, but an index may also be a measure.
is_counter = _names_like(r"(?i)^(?:key|index|idx|row|rownames|unnamed.*|no\.|nr\.?)$")
_REFERENCE = re.compile(rf"(?i)^(?:{_NUMBERED_THING}|ref|number|batch|lot|sample|file)$")
_CODE = re.compile(
    rf"{_WORD_START}(?i:zip|plz|cep|fips|icd|naics|nace|isco|mcc|version"
    r"|(?:zip|post|postal|pin|area)?[\W_]?code)"
    r"\d{0,2}\W*$|(?i:postleitzahl|code.postal|c[oó]digo.postal)|邮编|郵便番号"
)
# Lines of code and income by zip code are measures.
_BY_CODE = re.compile(
    rf"{_WORD_START}(?i:(?:of|by|per)[\W_]?(?:zip|post(?:al)?)?[\W_]?(?:code)?)\W*$"
)
is_measure = _names_like(
    rf"{_WORD_START}(?i:age|year|day|hour|minute|second|count|qty|quantity|amount|score|price)"
    r"s?(?![a-z])"
)
is_date = _names_like(
    r"(?i)^(date|datum|timestamp)|(?<!to[\W_])(?<!up)(?<!candi)(date|datum|timestamp)$"
    r"|^(day|dob|born|joined|hired|created|opened|closed|updated)([\W_]?(on|at))?$|[\W_]dt$"
)
is_part_of_time = _names_like(
    r"(?i)^(?:time|hour|hr|minute|min|interval|period|slot|uhrzeit|stunde|heure|hora"
    r"|day|weekday|week|month|quarter)(?:[\W_]?(?:of[\W_]?\w+|no|num|number|id))?$"
)
is_year = _names_like(r"(?i)^(?:year|yr|jahr|année|año)$")
_TIME_UNIT = re.compile(rf"{_WORD_START}(?i:(hour|day|week|month|year)s?)(?![a-z])")
is_event = _names_like(
    rf"{_WORD_START}(?i:event|cens|censor(?:ed|ing)?|death|died|dead|relapsed?|recurrence"
    r"|fustat|delta|deceased|mortality|alive|survived|recurred|progress(?:ed|ion)|fail(?:ed|ure)?"
    r"|broken|breakdown)(?![a-z])"
)
# Under such a name, 1 marks the event in some tables and its absence in others.
is_censoring = _names_like(r"(?i)censor|cnsr")
# Not "tenure": at the start of a period, that is known of every customer.
is_follow_up_time = _names_like(
    r"(?i)^(?:(?:fu|f|s|e|os|rfs|dfs|pfs|surv(?:ival)?|event|obs(?:erved)?|last[\W_]?contact)"
    r"[\W_]*)?(?:time|duration|days|weeks|months|years)(?:[\W_]+(?:in[\W_])?(?:days|weeks|months"
    r"|years)\W*)?$|follow[\W_]?up|^(?:time|hours|days|weeks|months|years)[\W_]?(?:to|until)"
    r"[\W_]?(?:event|death|fail|relapse|recur|progress)"
)


def is_unit(name: str) -> bool:
    """Whether it may say whose row this is, as "patient" and any id do."""
    return is_id(name) or _UNIT.search(name) is not None


def is_code(name: str) -> bool:
    return _CODE.search(name) is not None and _BY_CODE.search(name) is None


def is_reference(name: str) -> bool:
    """Under such a name, 2024-031 is the 31st invoice of a year, and not its 31st day."""
    return is_id(name) or is_code(name) or _REFERENCE.search(name) is not None


def time_unit_in(name: str) -> str | None:
    found = _TIME_UNIT.search(name)
    return found[1].lower() if found else None
