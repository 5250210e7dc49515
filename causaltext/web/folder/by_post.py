"""A publication's test by post, for readers who cannot be split."""

import secrets

import pandas as pd

from causaltext.base.folders import rewrite_file
from causaltext.base.output import to_csv
from causaltext.corpus.read import read_table
from causaltext.experiments.decide import decide
from causaltext.experiments.plan import plan
from causaltext.experiments.reading.own_files import as_typed
from causaltext.experiments.schedule import schedule_table
from causaltext.experiments.wording import Shown
from causaltext.web.folder.publication import Publication
from causaltext.web.folder.state import check_unchanged

FILE = "schedule.csv"


class Schedule:
    def __init__(self, publication: Publication) -> None:
        self._publication, self.path = publication, publication.own / FILE

    @property
    def posts(self) -> pd.DataFrame:
        return read_table(self.path).apply(as_typed) if self.path.exists() else pd.DataFrame()

    @property
    def has_results(self) -> bool:
        return self.path.exists() and bool((self.posts.result != "").any())

    def draw(self, habit: str) -> None:
        """Further posts have the habit of the first."""
        run = self._publication.sound_run
        record = plan(run, by_post=True, habit=habit.strip() or None, seed=secrets.randbelow(2**31)).record
        drawn = schedule_table(
            record["schedule"], record["next_habit"], run.spec.outcome.better if run else "higher"
        )
        with self._publication.editing():
            if len(earlier := self.posts):
                drawn = drawn.assign(
                    post=drawn.post + len(earlier),
                    pair=drawn.pair + len(earlier) // 2,
                    **earlier.iloc[0][["habit", "feature", "better"]].to_dict(),
                )
            self._write(pd.concat([earlier, drawn]))

    def enter(self, post: str, typed: str, *, seen: str) -> None:
        with self._publication.editing():
            posts = self.posts
            check_unchanged("".join(posts.result[posts.post == post]), seen, typed)
            self._write(posts.assign(result=posts.result.mask(posts.post == post, typed.strip())))

    def decision(self) -> Shown:
        return decide(self.path)

    def _write(self, posts: pd.DataFrame) -> None:
        rewrite_file(self.path, to_csv(posts.fillna(""), for_excel=True))
