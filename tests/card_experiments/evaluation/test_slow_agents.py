import asyncio
import json
import multiprocessing
import runpy
import shutil
import signal
import threading
from collections import Counter
from pathlib import Path

import pytest

from card_agents import Player
from card_envs import CardEnvsError
from card_experiments import compare, evaluate, report_card, tournament
from card_experiments.analysis import record
from card_experiments.common.workers import finish_chunks
from card_experiments.evaluation import report_cards
from card_experiments.evaluation.suite import Suite, suite_for
from card_experiments.replays import Replay
from tests.card_experiments import fallible
from tests.card_experiments.fallible import SMALL, AsyncClumsy, Clumsy

ROOT = Path(__file__).parents[3]


def match(agent, **how):
    return evaluate("survive", agent, "greedy", games=12, **SMALL, **how).to_json()


def card(agent, **how):
    found = report_card("survive", agent, games=4, **SMALL, **how)
    return {**found.to_json(), "seconds_per_move": None}


def comparison(agent, **how):
    return compare("survive", agent, "first", against="greedy", games=12, **SMALL, **how).to_json()


def round_robin(agent, **how):
    return tournament("survive", [agent, "first", "last"], games=6, **SMALL, **how).to_json()


def recording(agent, **how):
    found = record("survive", [agent, "greedy"], games=12, rotate_seats=True, **SMALL, **how)
    return {"moves": found.moves.to_csv(), **found.fault_counts()}


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    def two_rungs(rules, version):
        return Suite(**{**vars(suite_for(rules)), "rungs": suite_for(rules).rungs[:2]})

    monkeypatch.setattr(
        "card_experiments.evaluation.tournaments.round_robin.write_outputs", lambda *_: None
    )
    monkeypatch.setattr(report_cards, "suite_for", two_rungs)
    fallible.started.clear()


every_job = pytest.mark.parametrize("play", [match, card, comparison, round_robin, recording])


@every_job
def test_no_result_depends_on_concurrency(play):
    ruling = "random" if play in (match, recording) else "forfeit"
    alone = play(Clumsy, on_illegal=ruling)
    assert alone == play(Clumsy, on_illegal=ruling, concurrency=5)
    assert alone == play(AsyncClumsy, on_illegal=ruling)
    for kind in ("illegal_moves", "exceptions"):
        assert (sum(alone[kind].values()) if isinstance(alone[kind], dict) else alone[kind]) > 0


@every_job
def test_finished_games_are_never_played_again(play, tmp_path, monkeypatch):
    expected, games = play(Clumsy, on_illegal="random"), len(fallible.started)
    start = Clumsy.start

    def interrupted(self, seat, seed):
        if len(fallible.started) == 5:
            raise KeyboardInterrupt
        start(self, seat, seed)

    fallible.started.clear()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Clumsy, "start", interrupted)
        play(Clumsy, on_illegal="random", out=tmp_path)
    for _ in range(2):
        assert play(Clumsy, on_illegal="random", out=tmp_path, resume=True) == expected
        assert len(fallible.started) == games


def test_a_kill_loses_only_the_games_under_way(cli, tmp_path, monkeypatch):
    agent = f"{fallible.MODULE}:AsyncClumsy"
    words = f"eval survive {agent} greedy --games 20 --on-illegal random --rule ranks=4 --json"
    expected = cli(*words.split()).json()
    monkeypatch.setenv("KILL_AFTER", str(20 + 10))
    arguments = [*words.split(), "--out", tmp_path, "--concurrency", 4]
    killed = multiprocessing.get_context("fork").Process(target=cli, args=arguments)
    killed.start()
    killed.join()
    assert killed.exitcode == -signal.SIGKILL
    [kept] = tmp_path.glob("progress/*.jsonl")
    kept.write_bytes(kept.read_bytes() + b'{"lineup":0,"de')  # as a kill in a write leaves it
    fallible.started.clear()
    assert cli(*words.split(), "--out", tmp_path, "--resume").json() == expected
    assert 10 <= len(fallible.started) <= 10 + 4
    assert json.loads((tmp_path / "result.json").read_text()) == expected


def test_a_match_goes_on_only_on_the_same_terms(tmp_path):
    found = match(Clumsy, on_illegal="random", out=tmp_path)
    for change, cause in [({"seed": 1}, "seed 0"), ({"on_illegal": "forfeit"}, "on_illegal")]:
        with pytest.raises(CardEnvsError, match=f"begun with {cause}"):
            match(Clumsy, **{"on_illegal": "random", **change}, out=tmp_path, resume=True)
    fallible.started.clear()
    more = evaluate(
        "survive", Clumsy, "greedy", games=16, on_illegal="random", out=tmp_path, resume=True,
        **SMALL,
    )  # fmt: skip
    assert (more.games, len(fallible.started)) == (found["games"] + 4, 4)
    [kept] = tmp_path.glob("progress/*.jsonl")
    kept.write_text(kept.read_text().replace('"deal":1,', '"deal":9,'))
    with pytest.raises(CardEnvsError, match=f"{kept.name} is damaged"):
        match(Clumsy, on_illegal="random", out=tmp_path, resume=True)


@pytest.mark.parametrize("play", [match, recording])
def test_a_script_may_be_edited_around_its_player(play, tmp_path):
    def run(more):
        (script := tmp_path / "script.py").write_text(
            f"class Mine(Clumsy): ...\nplay(Mine, on_illegal='forfeit', out=out{more})"
        )
        given = {"Clumsy": Clumsy, "play": play, "out": tmp_path / "out"}
        runpy.run_path(str(script), given, "__main__")
        return len(fallible.started)

    assert run("") == run(", resume=True") == 12


def test_the_stored_games_of_a_match_are_counted(tmp_path, monkeypatch):
    out = shutil.copytree(ROOT / "tests" / "samples" / "survive-match-v1", tmp_path / "match")
    stored = json.loads((out / "result.json").read_text())
    monkeypatch.setattr("card_experiments.arena.referee.LineupGames.steps", lambda *_: iter(()))
    found = evaluate(
        "survive", "first:version=1", "random:version=1", games=8, sequential=True, out=out,
        resume=True, **SMALL,
    )  # fmt: skip
    assert [vars(seat) for seat in found.seats] == stored["seats"]


@pytest.mark.parametrize("is_async", [False, True])
def test_so_many_games_wait_at_once_and_no_more(is_async):
    four, lock, waiting = threading.Event(), threading.Lock(), Counter()

    def arrive(count):
        with lock:
            waiting["now"] += count
            waiting["most"] = max(waiting["most"], waiting["now"])
            if waiting["now"] == 4:
                four.set()

    class Plain(Player):
        def choose(self, table):
            arrive(1)
            assert four.wait(30)
            arrive(-1)
            return table.legal_moves()[0]

    class Async(Player):
        async def choose(self, table):
            return await asyncio.to_thread(Plain().choose, table)

    async def as_in_a_notebook():
        return match(Async if is_async else Plain, concurrency=4)

    assert asyncio.run(as_in_a_notebook())["seats"] == match("first")["seats"]
    assert waiting["most"] == 4


@pytest.mark.parametrize("is_async", [False, True])
def test_a_call_that_hangs_is_a_timeout(is_async):
    released, cancelled = threading.Event(), threading.Event()

    class Plain(Player):
        def choose(self, table):
            released.wait()

    class Async(Player):
        async def choose(self, table):
            try:
                await asyncio.Event().wait()
            finally:
                cancelled.set()

    try:
        found = match(Async if is_async else Plain, time_limit=0.02, on_illegal="forfeit")
        with pytest.raises(CardEnvsError, match=r"took more than 0\.02 s"):
            match(Async if is_async else Plain, time_limit=0.02)
    finally:
        released.set()
    assert (found["timeouts"], found["losses"], found["illegal_moves"]) == (12, 12, 0)
    assert not is_async or cancelled.wait(30)


def test_a_fault_in_a_later_deal_does_not_overtake_a_verdict():
    few, seeds = {"games": 400, "sequential": True, **SMALL}, []
    has_failed = asyncio.Event()

    class Alone(Player):
        name = "mine"

        def start(self, seat, seed):
            self.seed = seed
            seeds.append(seed)

        def choose(self, table):
            return table.legal_moves()[0]

    class Together(Alone):
        async def choose(self, table):
            if self.seed not in needed:
                has_failed.set()
                raise ConnectionError
            if self.seed == seeds[0]:
                await has_failed.wait()
            return table.legal_moves()[0]

    expected, needed = evaluate("survive", Alone, "greedy", **few), set(seeds)
    assert evaluate("survive", Together, "greedy", **few) == expected


def test_a_workers_games_are_kept_though_an_earlier_chunk_never_ends(tmp_path, monkeypatch):
    def all_but_the_first(*arguments, **_):
        yield from [*finish_chunks(*arguments, workers=1)][1:]
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("card_experiments.arena.schedule.finish_chunks", all_but_the_first)
        match(Clumsy, on_illegal="forfeit", out=tmp_path, workers=2)
    fallible.started.clear()
    match(Clumsy, on_illegal="forfeit", out=tmp_path, resume=True)
    assert len(fallible.started) == 4


def test_a_slow_policy_that_fails_in_a_tournament_keeps_its_games(tmp_path):
    def policy(observations, masks):
        calls.append(len(masks))
        if len(calls) == fails_at:
            raise ConnectionError
        return masks.argmax(axis=1)

    policy.seconds_per_move, calls, fails_at = 0.2, [], None
    expected = round_robin(policy)
    calls, fails_at = [], len(calls)
    with pytest.warns(UserWarning, match="ConnectionError"):
        round_robin(policy, out=tmp_path)
    calls, all_calls, fails_at = [], fails_at, None
    assert round_robin(policy, out=tmp_path, resume=True) == expected
    assert len(calls) < all_calls / 2


def test_a_policys_none_is_a_fault_in_that_game_alone():
    def policy(observations, masks):
        calls.append(len(masks))
        return [None, *masks.argmax(axis=1)[1:]]

    calls = []
    assert match(policy, on_illegal="random")["illegal_moves"] == len(calls) < sum(calls)


def test_a_slow_policy_gets_whole_batches_and_only_its_illegal_rows_are_faults():
    def batches(seconds):
        sizes = []

        def policy(observations, masks):
            actions = masks.argmax(axis=1)
            actions[0] = masks[0].argmin()
            sizes.append(len(masks))
            return actions

        policy.seconds_per_move = seconds
        found = evaluate("survive", policy, "greedy", games=64, on_illegal="random", **SMALL)
        assert found.illegal_moves == len(sizes)
        return sizes

    assert batches(0.2) == batches(1e-6)
    assert max(batches(0.2)) == 32


@pytest.mark.parametrize(("ruling", "mark"), [("forfeit", "forfeited"), ("random", "patched")])
def test_faults_are_marked_in_replays_and_recordings(ruling, mark, tmp_path):
    found = match(Clumsy, on_illegal=ruling, replays=tmp_path)
    replays = {path.name: Replay.load(path) for path in tmp_path.iterdir()}
    kinds = Counter(fault.kind for replay in replays.values() for fault in replay.faults)
    assert kinds == {"illegal": found["illegal_moves"], "exception": found["exceptions"]}
    assert sum("clumsy_won" in name for name in replays) == found["wins"]
    for name, replay in replays.items():
        assert (mark in name) == bool(replay.faults)
        assert all(replay.agents[fault.seat] == "clumsy" for fault in replay.faults)
        assert str(ROOT) not in replay.to_json()

    kept = record(
        "survive", [Clumsy, "greedy"], games=12, rotate_seats=True, on_illegal=ruling, **SMALL
    )
    lost = kept.games.query("forfeited_by >= 0")
    assert len(lost) + kept.moves["drawn_for"].count() == kinds.total()
    assert (lost["winner"] == 1 - lost["forfeited_by"]).all()
    assert set(kept.moves.dropna(subset="drawn_for")["agent"]) <= {"clumsy"}


@pytest.mark.parametrize(("game", "rules"), [("leduc", {}), ("survive", {"players": 3})])
def test_a_forfeit_is_the_worst_result(game, rules):
    class Mute(Player):
        def choose(self, table):
            return None

    found = evaluate(game, Mute, "first", games=6, on_illegal="forfeit", **rules)
    assert (found.score, found.illegal_moves) == (0, 6)
    assert found.mean_return == {"leduc": -13, "survive": -0.5}[game]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--concurrency 0", "concurrency must be"),
        ("--on-illegal forfit", "did you mean 'forfeit'"),
        ("--time-limit -1", "time_limit must be"),
        ("--resume", "--out"),
        ("--interval-width 0", "interval_width must be"),
    ],
)
def test_bad_flags_are_refused(cli, flags, cause):
    finished = cli("eval", "survive", "first", "last", *flags.split())
    assert (finished.code, cause in finished.err) == (2, True), finished.err


def test_the_command_tells_of_faults(cli):
    agent = f"{fallible.MODULE}:Clumsy"
    words = "eval", "survive", agent, "first", "--games", 4, "--on-illegal", "forfeit"
    finished = cli(*words)
    assert "Each forfeited its game" in finished.out
    assert "answers of clumsy were faults" in finished.err
    assert "agent 'clumsy'" in cli(*words[:-2]).err


@every_job
def test_a_dead_service_gets_a_warning(play):
    class Dead(Player):
        def choose(self, table):
            raise PermissionError("401 bad API key")

    with pytest.warns(UserWarning, match=r"(\d+) of the \1 answers.*100%.*401 bad API key"):
        play(Dead, on_illegal="random" if play is match else "forfeit")


def test_faults_in_games_for_par_are_not_the_opponents_in_the_match():
    class Mute(Player):
        def choose(self, table):
            return None

    with pytest.warns(UserWarning, match="show forfeits"):
        found = evaluate("survive", "first", Mute, games=6, on_illegal="forfeit", players=3)
    assert found.other_faults["illegal_moves"] == found.games == 6


def test_an_async_player_that_blocks_is_told_so():
    released = threading.Event()

    class Blocking(Player):
        async def choose(self, table):
            released.wait()

    try:
        with pytest.warns(UserWarning, match=r"blocking call.*test_slow_agents\.py, line"):
            match(Blocking, time_limit=0.1, on_illegal="forfeit")
    finally:
        released.set()


def test_a_players_own_timeout_is_an_exception():
    class Impatient(Player):
        async def choose(self, table):
            await asyncio.wait_for(asyncio.Event().wait(), 0)

    with pytest.warns(UserWarning, match="failed with TimeoutError"):
        found = match(Impatient, time_limit=60, on_illegal="forfeit")
    assert (found["exceptions"], found["timeouts"]) == (12, 0)


@pytest.mark.parametrize("command", ["eval", "tournament", "record"])
def test_ctrl_c_says_what_was_kept(command, cli, tmp_path, monkeypatch):
    def start(self, seat, seed, start=Clumsy.start):
        if len(fallible.started) == 3:
            raise KeyboardInterrupt
        start(self, seat, seed)

    monkeypatch.setattr(Clumsy, "start", start)
    words = f"{command} survive {fallible.MODULE}:Clumsy first --games 8 --on-illegal forfeit"
    stopped = cli(*words.split(), "--out", tmp_path)
    assert (stopped.code, "3 finished games" in stopped.err) == (130, True)
    assert "--resume" in stopped.err
