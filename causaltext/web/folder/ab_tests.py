"""A publication's A/B tests. A count belongs to a line's text in one test, and a call puts it in the log."""

import itertools
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from causaltext.analysis.request import request_of
from causaltext.base.errors import InputError
from causaltext.base.folders import write_file
from causaltext.corpus.column_kinds import name_words
from causaltext.experiments.decide import call_logged, decide
from causaltext.experiments.decision import Decision
from causaltext.experiments.experience import Experience
from causaltext.experiments.faults import sound_tests
from causaltext.experiments.log import read_log, remove
from causaltext.experiments.plan import plan
from causaltext.experiments.planned import Plan
from causaltext.experiments.reading.counts import Experiment, folded
from causaltext.experiments.reading.own_files import LOG
from causaltext.experiments.run_history import rate_of
from causaltext.web.folder.publication import Publication, short_id
from causaltext.web.folder.state import check_unchanged, lines_of, unseen_lines

FILE, LONGEST_NAME = "tests.csv", 80
SIZING, PERCENTAGES = ("audience", "daily", "rate", "lift"), ("rate", "lift")


@dataclass(frozen=True)
class AbTest:
    name: str
    typed: dict[str, str]  # by field. Those of counts are "clicks:" or "shown:", and the line
    logged: Experiment | None

    @property
    def id(self) -> str:
        return short_id(folded(self.name))

    @property
    def lines(self) -> list[str]:
        return self.logged.texts if self.logged else lines_of(self.typed.get("lines", ""))

    @property
    def is_by_day(self) -> bool:
        """As only a command can enter it."""
        return self.logged is not None and len(self.logged.batches) > 1

    @property
    def in_log(self) -> dict[str, str]:
        """As fields."""
        if not (test := self.logged):
            return {}
        counts = {
            f"{kind}:{line}": f"{count:.0f}"
            for kind, totals in (("clicks", test.hits), ("shown", test.shown))
            for line, count in zip(test.texts, totals.sum(axis=0), strict=True)
        }
        split = "" if test.split is None else "/".join(f"{100 * share:.4g}" for share in test.split if share)
        return counts | {"split": split, "audience": str(test.audience or "")}

    @cached_property
    def fields(self) -> dict[str, str]:
        return self.in_log | self.typed

    @property
    def is_called(self) -> bool:
        """Whether the log has the counts that are shown."""
        return bool(self.logged) and all(self.fields[name] == own for name, own in self.in_log.items())


class AbTests:
    def __init__(self, publication: Publication) -> None:
        self._publication, self.path = publication, publication.own / FILE
        self.log, self._run = read_log(self.path), publication.sound_run

    def all(self) -> list[AbTest]:
        """The newest first."""
        logged = {folded(str(test.name)): test for test in self.log.tests}
        own = [
            AbTest(name, typed, logged.pop(folded(name), None))
            for name, typed in self._publication.state.tests.items()
        ]
        return [*(AbTest(str(test.name), {}, test) for test in logged.values()), *own][::-1]

    def get(self, id: str) -> AbTest:
        for test in self.all():
            if test.id == id:
                return test
        raise InputError("That test has been deleted. Choose another under Tests.")

    def add(self, name: str, fields: dict[str, str]) -> AbTest:
        self._adopt_log()
        with self._publication.editing() as state:
            taken, name = {folded(test.name) for test in self.all()}, " ".join(name.split())[:LONGEST_NAME]
            if folded(name) in taken:
                raise InputError(f"There is a test “{name}” already. Give this one another name.")
            numbered = (f"Test {number}" for number in itertools.count(len(taken) + 1))
            name = name or next(own for own in numbered if folded(own) not in taken)
            self._publication.save(tests=state.tests | {name: fields})
        return AbTest(name, fields, None)

    def enter(self, id: str, field: str, typed: str, *, seen: str) -> list[str]:
        """Of the field for lines, returns any that another tab has added."""
        with self._publication.editing() as state:
            test, others = self.get(id), []
            if field == "lines" and test.logged:
                raise InputError(
                    "This test has had a call, so its lines stay. For other lines, start a new test."
                )
            if field == "lines":
                others = unseen_lines(test.lines, seen, typed)
            else:
                check_unchanged(test.fields.get(field, ""), seen, typed)
            fields = test.typed | {field: "\n".join([typed.strip(), *others])}
            self._publication.save(tests=state.tests | {test.name: fields})
        return others

    def call(self, test: AbTest) -> None:
        """Enters its counts in the log."""
        fields = test.fields
        arms = {
            line: [fields.get(f"{kind}:{line}", "") for kind in ("clicks", "shown")] for line in test.lines
        }
        for line in (line for line, counts in arms.items() if not all(counts)):
            raise InputError(f"Enter both counts for “{line}”.")
        even = [1] * len(arms) if test.in_log.get("split") else None
        decide(
            arms={line: "/".join(counts) for line, counts in arms.items()}, outcome=self._named_outcome,
            split=fields.get("split") or even, audience=fields.get("audience") or None,
            run=self._run, log=self.path, name=test.name,
        )  # fmt: skip
        entered = {"split", "audience", *(f"{kind}:{line}" for kind in ("clicks", "shown") for line in arms)}
        with self._publication.editing() as state:
            typed = state.tests.get(test.name, {}).items()
            rest = {name: own for name, own in typed if name not in entered or own != fields.get(name)}
            self._publication.save(tests=state.tests | {test.name: rest})

    def decision(self, test: AbTest) -> Decision | None:
        return call_logged(self.log, test.logged, self._run) if test.logged and test.is_called else None

    def remove(self, test: AbTest) -> None:
        remove(self.path, test.name)
        with self._publication.editing() as state:
            self._publication.save(
                tests={name: own for name, own in state.tests.items() if name != test.name}
            )

    @cached_property
    def usual(self) -> tuple[float | None, int | None]:
        """The rate and the audience, as far as the log or the run knows them."""
        past = Experience(self._run, sound_tests(self.log))
        is_about_run = self._run and self.outcome == self._usual_outcome
        return past.rate or (rate_of(self._run) if self._run and is_about_run else None), past.audience

    def plan(self, test: AbTest | None = None) -> Plan | None:
        """None until there is a rate. On the page, a rate or a lift is always a percentage."""
        given: dict[str, Any] = {name: own for name in SIZING if test and (own := test.fields.get(name))}
        given |= {name: f"{given[name].rstrip('% ')}%" for name in PERCENTAGES if name in given}
        if not (self.usual[0] or "rate" in given):
            return None
        drafts = test.lines if test and test.lines[1:] else []
        log = self.path if self.path.exists() else None
        return plan(
            self._run, drafts=drafts, variants=len(drafts) or 2, log=log, outcome=self.outcome, **given
        )

    @property
    def outcome(self) -> str:
        """What the tests count."""
        if self.log.tests:
            return self.log.outcome
        return (self.can_choose_outcome and self._publication.state.counted) or self._usual_outcome

    @property
    def can_choose_outcome(self) -> bool:
        return not (self.log.tests or self._counts_as_run)

    @property
    def _counts_as_run(self) -> bool:
        """Whether the run's outcome is one that a test can count, as `decide` takes it."""
        return bool(self._run and (self._run.history or self._run.spec.outcome.better == "lower"))

    @property
    def _usual_outcome(self) -> str:
        name = self._run.spec.columns.outcome if self._run else ""
        return name if self._counts_as_run else "opens" if "open" in name_words(name) else "clicks"

    @property
    def _named_outcome(self) -> str | None:
        return self.outcome if self.can_choose_outcome else None

    def _adopt_log(self) -> None:
        """The one that a command set beside the run."""
        named = Path(str(request_of(self._run).options.get("tests", "")) if self._run else "")
        if self.path.exists() or not named.is_file():
            return
        if LOG.encode() in (content := named.read_bytes())[:20]:
            with self._publication.editing():
                write_file(self.path, content)
            self.log = read_log(self.path)
