"""Signs that a column says which record or day it is, rather than anything about the case."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from .findings import Said

MANY = 20  # distinct values, below which only its name makes a column ids or free text

_PERSON = (
    "patient|pat|pt|subject|subj|participant|person|respondent|individual|client|customer|"
    "user|member|student|employee|child|donor|animal"
)
_RECORD = (
    "record|case|chart|file|ticket|serial|accession|account|invoice|order|row|study|sample|"
    "specimen|registration|hospital|encounter|admission|nhs|phone|security"
)
_NUMBERED = "no|nr|nbr|num|number|code|key"
_PERSON_ID = re.compile(
    rf"(.* )?(({_PERSON}) ?(id|identifier|name|initials)|mrn|ssn|u?subjid|nhs (no|number)|"
    rf"(first|last|full|sur|family|given|fore) ?name|medical record (no|number))|"
    rf"(id|name) (of )?({_PERSON})|id|pid|name|initials"
)
# With few values these are kinds of people, or counts: subject, child_no.
_PERSON_IF_MANY = re.compile(
    rf"({_PERSON})|(.* )?({_PERSON}) ?({_NUMBERED})|e ?mail|"
    "nom|nombre|nome|naam|nachname|paciente|paziente|姓名|氏名"
)
_ID = re.compile(
    rf"(.* )?(id|uuid|guid|identifier|rownames|seqn|({_RECORD}) ?(id|no|nr|nbr|number))|"
    r"id .*|unnamed \d+"
)
_DATE_NAME = re.compile(r"(.* )?(date|dob|datetime|timestamp|birthdate|dt)|date .*")

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d{1,2}:\d\d(:\d\d(\.\d+)?)? ?([ap]m)? ?(z|utc|[-+]\d\d:?\d\d)?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})|\d{4}年\d\d?月\d\d?日"
    rf"|\d\d?(st|nd|rd|th|\.)?[- ]?{_MONTH}[-, ]*\d{{2,4}}|{_MONTH} \d\d?(st|nd|rd|th)?,? \d{{4}}"
    rf"|(19|20)\d\d[-/](0[1-9]|1[012])|\d\d?/(19|20)\d\d|{_MONTH}[- ](19|20)?\d\d"
)
_DATE = re.compile(rf"([a-z]+, )?({_DAY})(,?[ t:]{_TIME})?|(-?\d+ days?,? \+?)?{_TIME}", re.I)
_Y, _M, _D = r"(19|20)\d\d", "(0[1-9]|1[012])", r"(0[1-9]|[12]\d|3[01])"
_PACKED_DATES = (
    rf"{_Y}{_M}{_D}(\d{{4}}|\d{{6}})?",
    f"{_D}{_M}{_Y}",
    f"{_M}{_D}{_Y}",
    f"00{_Y}{_M}",
)
_CODE = re.compile(r"(?![A-Za-z][a-z]+ )[A-Za-z#].*\d.*|\d{4,}[-/A-Z][\w-]*")


def _words(name: str) -> str:
    """ "patientID" and "Patient_id" as "patient id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).replace("#", " no")
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def names_a_person(name: str, distinct: int) -> bool:
    """Whether a column of this name, with so many values, says whose each row is."""
    words = _words(name)
    many = distinct >= MANY // 2
    return bool(_PERSON_ID.fullmatch(words) or (many and _PERSON_IF_MANY.fullmatch(words)))


def names_a_code(name: str) -> bool:
    """Whether the name is like `site_id` or `ticket_no`."""
    return bool(_ID.fullmatch(_words(name)))


def is_named_as_id(name: str, said: Said) -> bool:
    """Whether the name is that of an id, and the values do not speak against it."""
    distinct = int(np.count_nonzero(said.tally))
    many = distinct >= MANY or distinct == said.tally.sum()
    return names_a_person(name, distinct) or (many and names_a_code(name))


def are_record_numbers(name: str, said: Said) -> bool:
    """Whether these whole numbers, in the order of their first rows, are ids."""
    numbers = said.numbers
    if is_named_as_id(name, said):
        return True
    if len(numbers) < MANY or said.declared or numbers.min() < 0:
        return False
    # Amounts are often round, and vary in length.
    arbitrary = (numbers % 10 == 0).mean() < 0.3
    digits = np.floor(np.log10(np.maximum(numbers, 1))) + 1
    width = 0 if np.ptp(digits) else digits[0]
    if arbitrary and width >= 9:
        return True
    if len(numbers) < 0.95 * said.tally.sum():
        return False
    # Measurements that filled half of their range would have ties, and so would any this dense.
    ties = len(numbers) / max(3 * np.median(np.diff(np.sort(numbers))), 1)
    if np.ptp(numbers) < 2 * len(numbers) or (ties > 15 and len(numbers) == said.tally.sum()):
        return True
    if not np.ptp(np.diff(numbers)):
        return True
    steps = np.sign(np.diff(numbers)).mean()
    evenly = np.linspace(numbers.min(), numbers.max(), len(numbers))
    even = np.abs(np.sort(numbers) - evenly).max() < 0.2 * np.ptp(numbers)
    return bool(arbitrary and abs(steps) > 0.8 and (even or width >= 5))


def are_dates(texts: Sequence[str]) -> bool:
    """Whether most of these values are dates or times."""
    return 2 * sum(bool(_DATE.fullmatch(text)) for text in texts) > len(texts)


def are_numeric_dates(name: str, said: Said) -> bool:
    """Whether these numbers are dates: 20240131, Unix times, or days under a date's name."""
    numbers = said.numbers[:: 1 + len(said.numbers) // 1000]
    if not np.isfinite(numbers).all() or not 1e4 < np.median(numbers) < 1e15:
        return False
    if _DATE_NAME.fullmatch(_words(name)):
        return True
    # Seconds or milliseconds since 1970. Amounts of that size would vary more.
    if any(((numbers > 1e9 * unit) & (numbers < 2.2e9 * unit)).all() for unit in (1, 1e3)):
        return len(numbers) >= MANY
    texts = pd.Series([f"{number:08.0f}" for number in numbers[numbers % 1 == 0]], dtype="str")
    shares = (texts.str.fullmatch(form).sum() / len(numbers) for form in _PACKED_DATES)
    return len(numbers) > 1 and max(shares) >= 0.9


def are_padded_codes(said: Said) -> bool:
    """Whether leading zeros belong to these whole numbers, as in 042 and 0042, or 02139."""
    if said.values.dtype != object:
        return False
    texts = [value.strip() for value in said.values if isinstance(value, str)]
    longest = max((len(text) for text in texts if text[0] == "0" and text.isdecimal()), default=0)
    # Measurements are padded too, but to one short width: 08, 085.
    return longest > 3 or (longest == 3 and len(set(map(len, texts))) > 1)


def are_mixed_codes(numbers: np.ndarray, texts: Sequence[str]) -> bool:
    """Whether the `numbers` among these values are codes like the rest: 347082 and PC 17599."""
    long = len(numbers) > 0 and not (numbers % 1).any() and np.median(numbers) >= 1e4
    return sum(bool(_CODE.fullmatch(text)) for text in texts) >= (1 if long else 3)
