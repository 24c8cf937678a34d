"""Finished games on disk, so that killed work can go on.

A match of a user's or a slow agent has a file that gains a line as each game ends. The others
play so many that their match has one with its counts and the deals that those lack. That is
replaced whole, so however a run ends, no deal is lost from the one or counted twice in the other.
"""

import hashlib
import json
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from card_envs import CardEnvsError
from card_envs.declaring.stored_definitions import has_other_code, other_code
from card_envs.engine.reading import require
from card_envs.errors import quoted
from card_envs.registry import Game
from card_envs.rendering.phrases import counted
from card_envs.ruleset import Ruleset
from card_envs.storage.files import PathLike, read_json, reading, write_file, writing
from card_envs.storage.outputs import claim_folder
from card_experiments.arena.deal_counts import Counts
from card_experiments.arena.match import Match
from card_experiments.arena.referee import ERROR, Referee
from card_experiments.arena.results import FinishedGame, Key
from card_experiments.common.provenance import provenance
from card_experiments.common.replay_format import Fault

FORMAT, VERSION = "card-envs games", 1  # of a file of games
_SETTINGS = "progress/settings.json"
_FILES = "progress/*.json", "progress/*.jsonl"
_SAME_COUNTS = ("0.1.0",)  # earlier versions that counted games as this one does


@contextmanager
def claim_journal(
    out: PathLike | None,
    kind: str,
    files: Sequence[str],
    any_match: Match,
    settings: Mapping[str, Any],
    *,
    resume: bool,
    overwrite: bool,
    keep_files: bool = False,
) -> Iterator["Journal | None"]:
    """Hold the folder of a `kind` of work, if it has one, until its `files` are written.

    It goes on only with the same `settings`, rules, seed and positions. Work that begins afresh
    removes earlier `files` at once, unless they are to be kept until it replaces them.
    """
    require(out is not None or not resume, f"to resume, name the {kind}'s folder with --out")
    require(not (resume and overwrite), "give --resume or --overwrite, not both")
    if out is None:
        yield None
        return
    with writing(out) as folder:
        goes_on = resume and has_progress(folder)
    remedy, own = "go on with --resume, or replace it with --overwrite", (*files, *_FILES)
    with claim_folder(out, kind, own, overwrite=goes_on or overwrite, remedy=remedy):
        outdated = () if goes_on else _FILES if keep_files else own
        with writing(out):
            for earlier in [path for pattern in outdated for path in folder.glob(pattern)]:
                earlier.unlink()
        journal = Journal(folder, any_match, settings, goes_on=goes_on)
        try:
            yield journal
        except BaseException as error:
            if not (goes_on or journal.kept_files()):  # nothing stands in the way of another try
                journal.remove()
            if isinstance(error, KeyboardInterrupt):
                error.add_note(_after_stop(out, journal.count_games()))
            raise


def _after_stop(out: PathLike, games: int) -> str:
    if not games:
        return "Stopped, with no finished game to keep."
    return (
        f"Stopped, with {counted(games, 'finished game')} kept in {out}. To go on, repeat the "
        "command with --resume, and without any --overwrite."
    )


def has_progress(folder: Path) -> bool:
    return (folder / _SETTINGS).exists()


class Journal:
    def __init__(
        self, out: Path, any_match: Match, own: Mapping[str, Any], *, goes_on: bool
    ) -> None:
        self._folder, game = (out / _SETTINGS).parent, any_match.rules.game
        self._settings = {**provenance(any_match.rules, any_match.seed), **own}
        self._settings.pop("definition_sha256", None)  # the whole is kept, to name any change
        if any_match.starts is not None:
            self._settings["positions"] = _digest(any_match.positions())
        self._paths: dict[Match, Path] = {}
        referee = any_match.referee
        if goes_on:
            saved = read_json(out / _SETTINGS)
            self._take_up(saved if isinstance(saved, dict) else {}, game)
            if not self._is_more_lenient(referee):
                return
        else:
            self._settings["definition"] = game.definition
        write_file(out / _SETTINGS, json.dumps({**self._settings, **vars(referee)}))

    def _take_up(self, saved: dict[str, Any], game: Game) -> None:
        try:
            if saved.get("game") == game.name and has_other_code(saved.get("definition"), game):
                raise CardEnvsError(other_code(game))
            terms = saved.pop("on_illegal", ERROR), saved.pop("time_limit", None)
            self._referee = Referee.read(*terms)
        except CardEnvsError as error:
            raise self._refusal(f"{error}. Begin again with --overwrite") from None
        for name in ("kind", *self._settings, "positions"):
            before, value = saved.get(name), self._settings.get(name)
            if name == "version" and before in _SAME_COUNTS:
                continue
            if name == "rules" and isinstance(before, dict):  # options may have been added since
                before = dict(Ruleset(game, before))
            if before != value:
                raise self._refusal(
                    f"it was begun with {name} {quoted(before, 400)}, not {quoted(value, 400)}"
                )
        self._settings = saved

    def _is_more_lenient(self, referee: Referee) -> bool:
        """While faults were errors, no finished game had one, so a milder ruling changes none."""
        before, limit = self._referee, referee.time_limit
        is_longer = limit is None or (before.time_limit is not None and limit >= before.time_limit)
        if referee != before and not (before.on_illegal == ERROR and is_longer):
            name = "on_illegal" if limit == before.time_limit else "time_limit"
            then, now = getattr(before, name), getattr(referee, name)
            raise self._refusal(f"it was begun with {name} {quoted(then)}, not {quoted(now)}")
        return referee != before

    def _refusal(self, reason: str) -> CardEnvsError:
        return CardEnvsError(f"cannot resume {self._folder.parent}: {reason}")

    def tally(self, match: Match) -> tuple[list[range], Counts] | None:
        """The deals that are missing, and the counts of the others."""
        if not (path := self._tally_path(match)).exists():
            return None
        with _checking(path):
            saved = read_json(path)
            require(saved["digest"] == _digest(saved["tally"]), "its contents have changed")
            missing, counts, *more = saved["tally"]
            unbounded = more[0] if more else ["returns"]  # which older versions did not list
            return [range(*gap) for gap in missing], {
                name: np.array(count, object if name in unbounded else None)
                for name, count in counts.items()
            }

    def save_tally(self, match: Match, missing: Sequence[range], counts: Counts) -> None:
        plain = [
            [[gap.start, gap.stop] for gap in missing],
            {name: count.tolist() for name, count in counts.items()},
            [name for name, count in counts.items() if count.dtype == object],
        ]
        write_file(self._tally_path(match), json.dumps({"digest": _digest(plain), "tally": plain}))

    def games(self, match: Match) -> dict[Key, FinishedGame]:
        """Those that are kept. Call it before `add`: it drops a line that a kill cut short."""
        if not (path := self._path(match)).exists():
            return {}
        found, end = {}, 0
        with reading(path), path.open("rb") as file:
            for number, line in enumerate(file):
                if number and not line.endswith(b"\n"):
                    break
                end += len(line)
                with _checking(path):
                    fields = json.loads(line)
                    version = fields.get("version", 1)
                    require(version == VERSION, f"it has version {quoted(version)}, not {VERSION}")
                    is_whole = fields.pop("digest") == _digest(fields)
                    require(is_whole, f"line {number + 1} has changed")
                    if number:
                        faults = [Fault(**fault) for fault in fields.pop("faults")]
                        fields.setdefault("answers", [0] * len(fields["returns"]))
                        game = FinishedGame(**fields, faults=faults)
                        found[game.key] = game
        with _checking(path):
            require(end, "it is empty")
        with writing(path), path.open("rb+") as file:
            file.truncate(end)
        return found

    def add(self, match: Match, games: Sequence[FinishedGame]) -> None:
        if not (path := self._path(match)).exists():
            lineups = [[agent.name for agent in lineup] for lineup in match.lineups()]
            write_file(path, _line({"format": FORMAT, "version": VERSION, "lineups": lineups}))
        lines = (_line(g._asdict() | {"faults": [f._asdict() for f in g.faults]}) for g in games)
        with writing(path), path.open("ab") as file:
            file.write("".join(lines).encode())

    def count_games(self) -> int:
        """Those that are kept of the matches so far, and that count."""
        total = 0
        for match in [*self._paths]:
            with suppress(CardEnvsError):  # a damaged file keeps none
                missing, _ = self.tally(match) or ([range(match.deals)], {})
                summed = (match.deals - sum(map(len, missing))) * match.games_a_deal
                total += summed or sum(row < match.games_a_deal for row, _ in self.games(match))
        return total

    def kept_files(self) -> list[Path]:
        out = self._folder.parent
        return [path for pattern in _FILES for path in out.glob(pattern) if path != out / _SETTINGS]

    def warn_if_unrelated(self, matches: Sequence[Match]) -> None:
        kept = {path.name.partition(".")[0] for path in self.kept_files()}
        if kept and kept.isdisjoint(self._path(match).stem for match in matches):
            warnings.warn(
                f"an agent has changed since the games in {self._folder.parent} were played, so "
                "all are played afresh",
                stacklevel=1,
            )

    def forget(self, match: Match) -> None:
        for path in (self._path(match), self._tally_path(match)):
            path.unlink(missing_ok=True)

    def remove(self) -> None:
        """Once other files hold all that it does."""
        with writing(self._folder):
            for path in [*self.kept_files(), self._folder.parent / _SETTINGS]:
                path.unlink()
        with suppress(OSError):  # the user's own files keep it
            self._folder.rmdir()

    def _path(self, match: Match) -> Path:
        """Named by who plays, so a changed checkpoint starts afresh and a new entry can join."""
        if match not in self._paths:
            players = [[entry.name, entry.fingerprints()] for entry in match.entries]
            self._paths[match] = self._folder / f"{_digest([self._settings, players])}.jsonl"
        return self._paths[match]

    def _tally_path(self, match: Match) -> Path:
        """A tally is of so many deals, where a file of games may gain more."""
        path = self._path(match)
        return path.with_suffix(".json" if "games" in self._settings else f".{match.deals}.json")


@contextmanager
def _checking(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise CardEnvsError(
            f"{path} is damaged; delete it, and its games will be played again ({error})"
        ) from error


def _line(fields: dict[str, Any]) -> str:
    return json.dumps({**fields, "digest": _digest(fields)}, separators=(",", ":")) + "\n"


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]
