"""A program written against release 1ea7740, with the documented names that were new in it.

Of the coach, the search for rules and training, only names and keys are pinned, since their
figures may improve. Run as a module on that release, this wrote its results' sample.
"""

import json
import pickle
import random
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
from fastapi.testclient import TestClient
from stable_baselines3.common.callbacks import BaseCallback
from typer.main import get_command

import card_agents
import card_envs
from card_agents.sb3_env import CardVecEnv
from card_envs import Batch, Table, toolkit
from card_envs.ruleset import Ruleset
from card_experiments import analysis, compare, evaluate, exploit, report_card, tournament, train
from card_experiments.cli.app import build_app
from card_experiments.play import server
from card_experiments.play.host import Host
from card_experiments.play.saving import Archive
from card_experiments.replays import Replay
from tests.release.pins import SAMPLES, Program, digest, read_sample
from tests.release.program_0_1 import (
    ENCODINGS,
    GAMES,
    TINY,
    columns,
    command,
    fields,
    greedy_game,
    last_legal,
    pick,
    picks,
    present,
    refusal,
    sights,
    unversioned,
)

PROGRAM = Program("program-1ea7740-results.json")
area = PROGRAM.area

FILES = {
    "tricks": SAMPLES / "game-1ea7740-tricks.py",
    "bids": SAMPLES / "game-1ea7740-bids.py",
    "leduc": SAMPLES.parents[1] / "examples" / "leduc.py",
}
VARIANTS = {"tricks": [{}, {"preset": "long", "players": 3, "misere": True}]}
COUNTS = "score low high games deals wins draws losses truncated par mean_return"


def load(game):
    return card_envs.load_game(FILES[game]) if game in FILES else game


def picked_game(game, seed=1, **options):
    """The tables of a whole game, and the moves between them."""
    seen, moves = [Table(game, seed=seed, **options)], []
    while seen[-1].to_move is not None:
        legal = seen[-1].legal_moves()
        moves.append(legal[(seed + 5 * len(moves) // 2) % len(legal)])
        seen.append(seen[-1].copy())
        seen[-1].play(moves[-1])
    return seen, moves


def keys(value):
    """The keys of a result, at every depth. A list stands for its first item."""
    if isinstance(value, dict):
        return {key: keys(item) for key, item in value.items()}
    is_rows = isinstance(value, list) and value and isinstance(value[0], dict)
    return {"rows": keys(value[0])} if is_rows else True


@area("any")
def toolkit_names(_):
    t, cards = toolkit, toolkit.cards_named("JS QH 10D")
    values = {name: getattr(t, name) for name in t.__all__}
    of_cards = (t.count, t.first, t.last, t.without_first, t.sum_of_numbers, t.card_names)
    return {
        "names": present(values),
        "constants": {name: value for name, value in values.items() if name.isupper()},
        "of cards": [cards, t.has(cards, 10), *(function(cards) for function in of_cards)],
        "of a card": [t.only(24), t.rank_of(24), t.suit_of(24)],
        "sets": [t.whole_suit(t.HEART), t.whole_rank(t.QUEEN), t.ranks_below(3)],
    }


@area(*FILES)
def own_tables(game):
    results = {"name": load(game)}
    for options in VARIANTS.get(game, [{}]):
        games = [picked_game(game, seed, **options) for seed in range(6)]
        tables = [table for seen, _ in games for table in seen]
        seen, moves = games[1]
        table = seen[1]
        reopened = Table.from_position(json.loads(json.dumps(table.position())), seed=9)
        copies = [reopened, pickle.loads(pickle.dumps(table))]
        for twin in copies:
            for move in moves[1:]:
                twin.play(move)
        results[" ".join(options) or "default"] = {
            "rules": [str(table.rules), dict(table.rules), table.rules.changed()],
            "moves": moves,
            "returns": [seen[-1].returns() for seen, _ in games],
            "history": seen[-1].history(),
            "legal": digest([{m: t.action_id(m) for m in t.legal_moves()} for t in tables]),
            "observations": {e: digest([sights(t, e) for t in tables]) for e in ENCODINGS},
            "decoded": present(table.decode(table.observe(0))),
            "position": table.position(),
            "view": table.view(1),
            "redeal keeps the view": table.redeal(1, seed=3).view(1) == table.view(1),
            "copies": [twin.position() == seen[-1].position() for twin in copies],
            "text": all(move in table.render("text") for move in table.legal_moves()),
            "illegal": refusal(table.play, "resign"),
        }
    return {**results, "refused options": refusal(Table, game, players=4, hand_size=5)}


@area("tricks", "bids")
def own_environments(game):
    load(game)
    env = pettingzoo.make("aec", f"card_envs/{game}-v0", dense_reward=0.5, max_cycles=50)
    env.reset(seed=2**64 - 1)
    turns = []
    for step, agent in enumerate(env.agent_iter()):
        seen, reward, terminated, truncated, _ = env.last()
        turns.append([agent, seen["observation"], seen["action_mask"], reward, terminated])
        env.step(None if terminated or truncated else pick(seen["action_mask"], step))
    env = gymnasium.make(f"card_envs/{game.title()}-v0", opponent=last_legal)
    log = [env.reset(seed=2)[0]]
    for step in range(3):
        log.append(env.step(pick(env.unwrapped.action_masks(), step))[:4])
    return {"pettingzoo": digest(turns), "gymnasium": digest(log)}


@area("tricks")
def own_results(game):
    file, name = FILES[game], load(game)
    recording = analysis.record(name, ["first", "random"], games=6, seed=1, out="recording")
    small = ("--games", 10, "--seed", 4, "--workers", 1)
    match = command("eval", file, "first", "random", *small, "--replays", "r")
    replay = min(Path("r").glob("*.json"))
    return {
        "agents": present(card_agents.names(name)),
        "games": columns(recording.games),
        "moves": columns(recording.moves),
        "arrays": {key: digest(array) for key, array in dict(**recording.arrays()).items()},
        "ratings": tournament(name, ["first", "last", "random"], games=8, workers=1).ratings,
        "eval": unversioned(match),
        "replay": command("replay", replay, "--game", file, "--at", 3),
        # That release passed `file` too, wrongly: its redeal forgets who failed to follow suit.
        "check": keys(command("check", FILES["leduc"], "--games", 2, "--seed", 1)),
    }


class Keeper(card_agents.Player):
    name, seconds_per_move = "keeper", 0.0001

    def start(self, seat, seed):
        self.random = random.Random(seed + seat)

    def choose(self, table):
        moves = table.legal_moves()
        return moves[(self.random.randrange(100) + len(table.history())) % len(moves)]


class Alternating:
    encoding, initial_state = "moves", np.zeros(1)

    def __call__(self, observations, masks, states):
        return np.where(states[:, 0] % 2, masks.sum(axis=1) - 1, 0), states + 1


@area(*GAMES)
def own_agents(game):
    table = greedy_game(game)[0][12]
    results = {
        label: fields(evaluate(game, agent, "random", games=6, seed=2), COUNTS)
        for label, agent in {"class": Keeper, "instance": Keeper(), "memory": Alternating()}.items()
    }
    player = card_agents.load(Keeper, game, seed=1)
    return {
        **results,
        "player": [player.name, player.choose(table)],
        "play_out": card_agents.load("greedy", game).play_out([table, table.redeal(0, 1)]),
        "history": table.history(),
    }


@area(*GAMES)
def views(game):
    typed = read_sample(f"{game}-view-1ea7740.json")
    table = Table.from_view(typed, seed=2)
    whole = greedy_game(game)[0][30]
    return {
        "position": table.position(),
        "legal": table.legal_moves(),
        "own view": Table.from_view(whole.view(whole.to_move)).legal_moves(),
    }


@area(*GAMES)
def starting_positions(game):
    tables = greedy_game(game)[0][20:23]
    Path("positions.json").write_text(json.dumps([table.position() for table in tables]))
    batch = Batch(game, 4, seed=1, positions=tables, keep_history=True)
    batch.reset()
    batch.step(batch.random_actions())
    small = {"games": 6, "seed": 1, "positions": "positions.json"}
    duel = compare(game, "greedy", "first", against="random", workers=1, **small)
    flags = ("--positions", "positions.json", "--games", 6, "--workers", 1)
    env = gymnasium.make(f"card_envs/{game.title()}-v0", positions=tables)
    return {
        "batch": [batch.table(row).history() for row in range(4)],
        "gymnasium": digest(env.reset(seed=1)[0]),
        "vec env": digest(CardVecEnv(game, 2, seed=1, positions=tables).reset()),
        "match": fields(evaluate(game, "greedy", "random", workers=1, **small), COUNTS),
        "comparison": fields(duel, "difference first_score second_score"),
        "recording": columns(analysis.record(game, "greedy", **small).games),
        "eval": unversioned(command("eval", game, "greedy", "random", *flags)),
    }


@area(*GAMES)
def changing_opponents(game):
    envs = gymnasium.make_vec(f"card_envs/{game.title()}-v0", 3, max_episode_steps=6)
    log = [envs.reset(seed=5)[0]]
    envs.unwrapped.set_opponent(["first", last_legal], weights=[1, 3])
    for step in range(20):
        *outcome, infos = envs.step(picks(envs.action_masks(), step))
        log.append([outcome, infos["opponent"]])
    return {"play": digest(log)}


@area("supply")
def report_cards(game):
    card = report_card(game, "greedy", games=2, seed=1, suite=1, workers=1)
    return {
        "suite": card.suite,
        "json": present(card.to_json()),
        "rungs": [fields(rung, "opponent wins draws losses") for rung in card.rungs],
    }


@area(*GAMES)
def arrays(game):
    recording = analysis.record(game, "greedy", games=2, seed=1)
    names = "observation action_mask action reward seat game"
    return {
        **{e: columns(fields(recording.arrays(encoding=e), names)) for e in ENCODINGS},
        "batches": [len(batch.action) for batch in recording.array_batches(100, "cards")],
    }


@area("supply")
def coach(game):
    seen, moves = greedy_game(game)
    Replay(seen[0], moves[:8]).save("game.json")
    quick = {"agent": "greedy", "budget": 0.02, "seed": 1, "solver": False}
    advice = analysis.advise(read_sample(f"{game}-view-1ea7740.json"), **quick)
    found = analysis.review(Replay(seen[0], moves[:8]), top=2, **quick)
    flags = ("--agent", "greedy", "--budget", 0.02, "--seed", 1, "--no-solver")
    advised = command("advise", "game.json", "--at", 4, *flags)
    chances = analysis.move_chances(seen[0], agent="greedy", playouts=4, solver=False)
    return {
        "advice": [present(advice.moves), present(sorted(advice.moves["move"]))],
        "line": isinstance(advice.line[0], str),
        "review": present(fields(found, "mistakes seats curves")),
        "mistakes": present(found.mistakes),
        "attrs": present(chances.attrs),
        "advise json": [present(advised), present(advised["moves"][0]), advised["seat"]],
        "review json": present(command("review", "game.json", "--top", 2, *flags)),
        "page": Replay.load("game.json").html(agent="greedy", seed=1, budget=0.02)[:9].lower(),
    }


@area("supply")
def finding_rules(game):
    study = analysis.balance(
        game, find="bonus_health=0..4", aim={"first_seat": "-50%..50%"}, agents=["greedy"],
        games=20, styles=False, workers=1,
    )  # fmt: skip
    found = study.to_json()["found"]
    return {
        "found": present(fields(study.found, "rules changes measures agent outcome shortlist")),
        "tried": present(study.found.tried),
        "json": [present(found), study.found.agent, present(study.found.rules)],
        "differences": present(study.differences),
        "page": study.html()[:9].lower(),
    }


class Watcher(BaseCallback):
    def _on_step(self):
        self.seen = {name: name in self.locals for name in ("dones", "rewards", "infos", "values")}
        return True


@area("survive", "tricks")
def training(game):
    load(game)
    small, watcher = {"settings": TINY, "steps": 64, "progress": False}, Watcher()
    settings = {**TINY, "muon": 2.0, "weight_decay": 0.0, "sample": 1.0, "league": 0.5}
    first = train(
        game, opponent="self", draw={"hand_size": "2..3"}, steps=64, settings=settings, seed=1,
        out="run", device="cpu", progress=False, callback=watcher,
    )  # fmt: skip
    resumed = train(game, out="run", resume=True, steps=4096, progress=False)
    table = picked_game(game)[0][2]
    train(game, opponent="league", init="run", positions=[table], out="next", **small)
    last = train(game, opponent=Keeper, init=first, out="run", overwrite=True, **small)
    return {
        "callback": watcher.seen,
        "resumed": resumed.num_timesteps >= 4096,
        "plays": card_agents.load(last, game).choose(table) in table.legal_moves(),
        "files": present(sorted(path.name for path in Path("next").iterdir())),
        "settings": keys(json.loads(Path("next/settings.json").read_text())),
        "used folder": refusal(train, game, out="next", **small),
    }


@area("supply")
def training_commands(game):
    tiny = [part for name, value in TINY.items() for part in ("--set", f"{name}={value}")]
    small = ("--steps", 64, "--games", 2, *tiny)
    trained = command("train", game, "--draw", "health=10..12", "--out", "run", *small)
    found = exploit(game, "greedy", steps=64, games=2, seed=1, settings=TINY, progress=False)
    attacker = "name games score low high mean_return deviation seconds"
    return {
        "train": present(trained),
        "exploit": present(fields(found, "attackers verdict weakness_found warning")),
        "attacker": present(fields(found.attackers[0], attacker)),
        "exploit json": present(found.to_json()),
    }


@area("any")
def flags(_):
    return {
        name: present(flag for p in found.params for flag in [*p.opts, *p.secondary_opts])
        for name, found in get_command(build_app([])).commands.items()
    }


@area("survive")
def routes(game):
    """The server is set up with internal names, as `card-envs play --web` does."""
    host = Host(Ruleset(game, {"ranks": 4, "hand_size": 2}), 0, "first", "greedy", 1, None)
    served = server.create_app(host, server.OpenGames(host, Archive(None)))
    client = TestClient(served, base_url="http://127.0.0.1:8000")
    start = state = client.post("/api/games", json={"opponent": "first", "seat": 0}).json()
    address = f"/api/games/{state['id']}"

    def post(action, **details):
        return client.post(f"{address}/{action}", json={"revision": state["revision"], **details})

    hint, early = post("hint").json()["hint"], client.get(f"{address}/replay").status_code
    state = post("move", move=start["moves"][0]["name"]).json()
    state = post("undo").json()
    while state["turn"] != "over":
        is_mine = state["turn"] == "mine"
        state = (post("move", move=state["moves"][0]["name"]) if is_mine else post("reply")).json()
    return {
        "setup": present(client.get("/api/setup").json()),
        "state": [present(client.get(address).json()), present(start["moves"][0])],
        "hint": type(hint).__name__,
        "statuses": [early, post("reply", revision=0).status_code, client.get("/").status_code],
        "replay": client.get(f"{address}/replay").json()["moves"],
        "paths": present(route.path for route in served.routes),
    }


if __name__ == "__main__":
    PROGRAM.write_results()
