"""The students of a class, and whose work each part of a download is."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePath

from msgspec import Struct
from msgspec.structs import replace

from daglings.classroom.answers import ANSWER_NOT_KEPT, StudentAnswer, latest_answer
from daglings.classroom.lms_names import Lms
from daglings.course import Exercise


class HandIn(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What one student or group handed in, in one download. The name and the id are the download's."""

    source: str
    """The download's path. Empty for marks from a release that kept no answers."""
    name: str
    lms: Lms | None = None
    lms_id: str | None = None
    late: bool = False
    has_files: bool = False
    answers: dict[str, StudentAnswer] = {}
    notes: list[str] = []

    @property
    def sender(self) -> tuple[str | None, ...]:
        """Moodle gives the same ids to other people in another assignment, so there the name counts too."""
        return (self.lms, self.lms_id, None if self.lms in ("canvas", "blackboard") else self.name)


class Participant(Struct, frozen=True, omit_defaults=True):
    """A row of a gradebook."""

    id: str
    name: str
    """Empty in an anonymous worksheet."""
    group: str = ""
    late: bool = False


class Roster(Struct, frozen=True):
    lms: Lms
    participants: list[Participant]


@dataclass
class Student:
    name: str
    lms: Lms | None = None
    lms_id: str | None = None
    group: str = ""
    late: bool = False
    hand_ins: list[HandIn] = field(default_factory=list)
    doubt: str = ""
    """Why it is not clear which work is theirs."""
    remarks: list[str] = field(default_factory=list)
    """For the instructor only."""

    def answer(self, exercise: Exercise) -> tuple[StudentAnswer | None, HandIn | None]:
        """The answer that counts, and the hand-in that it is from."""
        if self.doubt:
            return StudentAnswer(doubt=self.doubt), None
        if any(one.has_files and not one.source and exercise.id not in one.answers for one in self.hand_ins):
            return StudentAnswer(doubt=ANSWER_NOT_KEPT), None
        history = [(one.answers[exercise.id], one) for one in self.hand_ins if exercise.id in one.answers]
        seen = (answer.first_seen for one in self.hand_ins for answer in one.answers.values())
        found = latest_answer([answer for answer, _ in history], max(seen, default=0))
        return found, next((hand_in for answer, hand_in in history if answer is found), None)


@cache
def name_words(name: str) -> tuple[str, ...]:
    """A name's words, without case, accents or punctuation."""
    plain = (one for one in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(one))
    return tuple(re.findall(r"[^\W_]+", "".join(plain)))


def names_agree(one: str, other: str) -> bool:
    """Whether they can be one person's. One may lack a middle name, or be written as one word, as in Canvas."""
    first, second = sorted((name_words(one), name_words(other)), key=len)
    is_joined = len(first) == 1 and (first[0] in "".join(second) or all(word in first[0] for word in second))
    return is_joined or set(first) <= set(second)


def dated(new: list[HandIn], earlier: list[HandIn]) -> list[HandIn]:
    """The new hand-ins, with the `first_seen` of each answer."""
    grading = 1 + max((answer.first_seen for one in earlier for answer in one.answers.values()), default=0)
    by_sender = defaultdict(list)
    for hand_in in earlier:
        by_sender[hand_in.sender].append(hand_in)

    def with_date(hand_in: HandIn, name: str, answer: StudentAnswer) -> StudentAnswer:
        # Grading an old download again must not make its work the latest.
        known = (one.answers[name] for one in by_sender[hand_in.sender] if name in one.answers)
        same = (one.first_seen for one in known if _work(one) == _work(answer))
        return replace(answer, first_seen=max(same, default=grading))

    return [
        replace(one, answers={name: with_date(one, name, answer) for name, answer in one.answers.items()})
        for one in new
    ]


def merged(earlier: list[HandIn], new: list[HandIn]) -> list[HandIn]:
    """A new hand-in replaces its sender's from the same path, and is added to those from other downloads."""
    replaced, present = {(one.source, one.sender) for one in new}, {one.lms_id or one.name for one in new}
    return [
        one
        for one in earlier
        if (one.source, one.sender) not in replaced
        and (one.source or (one.lms_id or one.name) not in present)
    ] + new


def _work(answer: StudentAnswer) -> object:
    return answer.files, answer.doubt, answer.attempt, answer.result


def find_students(hand_ins: list[HandIn], roster: Roster | None) -> list[Student]:
    """Everybody in the roster or in a download, in the order of their names."""
    enrolled = _Enrolled(roster)
    others: dict[object, Student] = {}
    for hand_in in hand_ins:
        owners, doubt = enrolled.owners(hand_in)
        if not owners:
            # Without its id, it can reach nobody's cell in a gradebook.
            who = (None, None) if doubt else (hand_in.lms, hand_in.lms_id)
            owners = [others.setdefault(hand_in.sender, Student(hand_in.name, *who, doubt=doubt))]
        for student in owners:
            student.hand_ins.append(hand_in)
    for student in enrolled.by_id.values():
        if any(hand_in.has_files for hand_in in student.hand_ins):
            student.doubt = ""
    students = [*enrolled.by_id.values(), *others.values()]
    students.sort(key=lambda student: (student.name.casefold(), student.lms_id or ""))
    _tell_apart(students)
    return students


class _Enrolled:
    """The students of a roster, by id, group and name."""

    def __init__(self, roster: Roster | None) -> None:
        self._lms = roster.lms if roster else None
        participants = roster.participants if roster else []
        self._nameless = {one.id for one in participants if not one.name}
        self.by_id = {
            one.id: Student(one.name or f"Participant {one.id}", self._lms, one.id, one.group, one.late)
            for one in participants
        }
        self._by_group, self._by_name = defaultdict(list), defaultdict(list)
        for student in self.by_id.values():
            self._by_name[frozenset(name_words(student.name))].append(student)
            if student.group:
                self._by_group[_group_key(student.group)].append(student)

    def owners(self, hand_in: HandIn) -> tuple[list[Student], str]:
        """Whose work it is. If that is nobody, because the download and the roster disagree, also the reason."""
        if not hand_in.lms:
            named = self._by_name.get(frozenset(name_words(hand_in.name)), [])
            if len(named) != 1:
                return [], ""
            named[0].remarks.append(
                f"The work in {download_name(hand_in)} has no id, and was matched by name."
            )
            return named, ""
        if hand_in.lms != self._lms:
            return [], ""
        if members := self._by_group.get(_group_key(hand_in.name)):
            if len(groups := sorted({member.group for member in members})) > 1:
                doubt = f"The download's {hand_in.name} could be any of these groups: {', '.join(groups)}."
            # Canvas gives a group's work the id of one member, and Moodle the group's own.
            elif hand_in.lms == "canvas" and hand_in.lms_id not in {member.lms_id for member in members}:
                doubt = f"The work of {groups[0]} has the id {hand_in.lms_id}, which is none of its members'."
            else:
                return members, ""
        elif not (student := self.by_id.get(hand_in.lms_id or "")):
            return [], ""
        elif self._is_named_as(student, hand_in):
            return [student], ""
        else:
            members = [student]
            doubt = f"The id {student.lms_id} is {hand_in.name} in the download, but {student.name} in the gradebook."
        for member in members:
            member.doubt = doubt
        return [], doubt

    def _is_named_as(self, student: Student, hand_in: HandIn) -> bool:
        if student.lms_id in self._nameless or hand_in.name in ("Participant", hand_in.lms_id):
            return not self._by_group
        return names_agree(hand_in.name, student.name)


def _group_key(name: str) -> str:
    """Canvas writes a name as one word."""
    return "".join(name_words(name))


def download_name(hand_in: HandIn) -> str:
    return PurePath(hand_in.source).name


def _tell_apart(students: list[Student]) -> None:
    """Give each a name of their own, and point out those who may be one person."""
    names = Counter(student.name for student in students)
    plain = [re.sub(r" ?\((\d+|another)\)", "", student.name).casefold() for student in students]
    alike, taken = Counter(plain), set[str]()
    for student, name in zip(students, plain, strict=True):
        if alike[name] > 1 and not student.lms:
            student.remarks.append("Another submission has nearly this name. Each was graded by itself.")
        if names[student.name] > 1 and student.lms_id:
            student.name += f" ({student.lms_id})"
        while student.name in taken:
            student.name += " (another)"
        taken.add(student.name)
