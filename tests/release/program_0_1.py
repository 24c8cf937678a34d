"""A program written against release 0.1.0, with documented names only.

Each area takes a game's name, and may write in the working directory. Figures come only from
agents whose play never changes. Run as a module on that release, this wrote its results' sample.
"""

import contextlib
import copy
import hashlib
import io
import json
import pickle
from importlib.metadata import entry_points
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pettingzoo

import card_agents
import card_envs
from card_agents.endgames import solve
from card_agents.sb3_env import CardVecEnv
from card_envs import Batch, Table
from card_experiments import analysis, compare, evaluate, exploit, report_card, tournament, train
from card_experiments.replays import Replay
from tests.release.pins import SAMPLES, Program, digest

GAMES = ("survive", "supply")
ENCODINGS = ("cards", "moves")
STYLE = {"survive": "builder", "supply": "rush"}
PRESET = {"survive": "same_suit", "supply": "tweaks"}
VARIANT = {"survive": {"players": 3, "ranks": 8}, "supply": {"jokers": True, "max_turns": 12}}
CHANGE = {"survive": {"hand_size": 3}, "supply": {"health": 10}}
INFO = ("action_mask", "seat", "opponent", "forfeit")
TINY = {"games": 8, "rollout": 4, "width": 8, "move_width": 4}

PROGRAM = Program("program-0.1-results.json")
area = PROGRAM.area(*GAMES)


def fields(result, names):
    return {name: getattr(result, name) for name in names.split()}


def present(names):
    """Names as keys, so that more may join them."""
    return dict.fromkeys(names, True)


def columns(frame):
    return {name: digest(column) for name, column in frame.items()}


def unversioned(result):
    """A result's JSON, less the number of the release."""
    return {**result, "version": isinstance(result["version"], str)}


def refusal(call, *arguments, **keywords):
    try:
        call(*arguments, **keywords)
    except card_envs.CardEnvsError as error:
        return [isinstance(error, kind) for kind in (ValueError, card_envs.IllegalMoveError)]
    return "accepted"


def last_legal(observations, masks):
    return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


def pick(mask, step):
    """A legal action that varies from step to step, and needs no random generator."""
    legal = np.flatnonzero(mask)
    return int(legal[7 * step % len(legal)])


def picks(masks, step):
    return np.array([pick(mask, step + row) for row, mask in enumerate(masks)])


def greedy_game(game, seed=1, **options):
    """The tables of a whole game, and the moves between them."""
    agent, moves = card_agents.load("greedy", game), []
    seen = [Table(game, seed=seed, **options)]
    while seen[-1].to_move is not None:
        moves.append(agent.choose(seen[-1]))
        seen.append(seen[-1].copy())
        seen[-1].play(moves[-1])
    return seen, moves


def command(*arguments):
    """What `card-envs ... --json` prints."""
    (script,) = entry_points(group="console_scripts", name="card-envs")
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.suppress(SystemExit):
        script.load()([*map(str, arguments), "--json"])
    return json.loads(out.getvalue())


@area
def rules(game):
    results = {}
    for label, options in [("default", {}), ("preset", {"preset": PRESET[game]})]:
        first, twin = Table(game, **options).rules, Table(game, **options).rules
        results[label] = {
            "str": str(first),
            "dict": dict(first),
            "equal": [first == twin, first == dict(twin), Table(game, **first).rules == first],
            "unequal": first != Table(game, **VARIANT[game]).rules,
            "hash": [hash(first) == hash(twin), len({first, twin})],
            "pickle": pickle.loads(pickle.dumps(first)) == first,
            "writable": hasattr(first, "__setitem__"),
        }
    return {**results, "variant": str(Table(game, **VARIANT[game]).rules)}


@area
def tables(game):
    results = {}
    for options in ({}, {"preset": PRESET[game]}, VARIANT[game]):
        seen, moves = greedy_game(game, **options)
        results[" ".join(options) or "default"] = {
            **fields(seen[-1], "game players to_move truncated"),
            "returns": seen[-1].returns(),
            "moves": digest(moves),
            "legal": digest([{m: t.action_id(m) for m in t.legal_moves()} for t in seen]),
            "shuffles": digest([table.last_shuffle() for table in seen]),
            "observations": digest([sights(table, "cards") for table in seen]),
            "features": digest([sights(table, "moves") for table in seen[::5]]),
        }
    return results


def sights(table, encoding):
    seats = range(table.players)
    return [(table.observe(seat, encoding), table.action_mask(seat, encoding)) for seat in seats]


@area
def positions(game):
    seen, moves = greedy_game(game)
    table = seen[30]
    reopened = Table.from_position(json.loads(json.dumps(table.position())), seed=2)
    copies = [table.copy(), copy.deepcopy(table), pickle.loads(pickle.dumps(table))]
    for twin in copies:
        for move in moves[30:]:
            twin.play(twin.action_id(move))
    return {
        "position": table.position(),
        "view": table.view(1),
        "redeal": table.redeal(0, seed=5).position(),
        "reopened": reopened.position() == table.position(),
        "copies": [twin.position() == seen[-1].position() for twin in copies],
        "decoded": {e: present(table.decode(table.observe(0, e), e)) for e in ENCODINGS},
        "hand": table.decode(table.observe(0))["hand"],
        "renders": [type(table.render(m, "all")).__name__ for m in ("ansi", "svg", "rgb_array")],
        "illegal": refusal(table.play, "fold"),
        "unknown option": refusal(Table, game, colour=1),
    }


@area
def batches(game):
    names = ("observation", "action_mask", "to_move", "rewards", "terminated", "truncated")
    results = {}
    for encoding, dtype in [("cards", "float32"), ("cards", "uint8"), ("moves", "float32")]:
        batch = Batch(
            game, 3, seed=4, encoding=encoding, dtype=dtype, keep_endings=True, **VARIANT[game]
        )
        steps, endings = [batch.reset()], []
        for _ in range(120):
            steps.append(batch.step(batch.random_actions()))
            over = np.flatnonzero(steps[-1].terminated | steps[-1].truncated)
            endings += [(batch.ending(row).returns(), batch.ending(row).observe(0)) for row in over]
        results[f"{encoding} {dtype}"] = {
            **{name: digest(np.stack([getattr(s, name) for s in steps])) for name in names},
            "endings": [len(endings), digest(endings)],
            "seeds": batch.seeds.tolist(),
            "table": batch.table(2).legal_moves(),
            "illegal": refusal(batch.step, np.full(3, -1)),
            "reused": digest(batch.step(batch.random_actions(), out=steps[-1]).observation),
            "reseeded": digest(batch.reset(seed=9).observation),
        }
    return results


@area
def pettingzoo_aec(game):
    env = pettingzoo.make("aec", f"card_envs/{game}-v0", dense_reward=0.5, **VARIANT[game])
    env.reset(seed=3)
    log = []
    for step, agent in enumerate(env.agent_iter()):
        seen, reward, terminated, truncated, _ = env.last()
        log.append([agent, seen["observation"], seen["action_mask"], reward, terminated, truncated])
        env.step(None if terminated or truncated else pick(seen["action_mask"], step))
    env.reset()
    following = digest(env.state())
    table = greedy_game(game, **VARIANT[game])[0][9]
    env.reset(seed=0, options={"position": table.position()})
    return {
        "agents": env.possible_agents,
        "actions": env.action_space("player_0").n,
        "game": [len(log), digest(log)],
        "next game": following,
        "from a position": env.unwrapped.table().legal_moves(),
    }


@area
def pettingzoo_parallel(game):
    env = pettingzoo.make("parallel", f"card_envs/{game}-v0", encoding="moves", **VARIANT[game])
    seen, _ = env.reset(seed=3)
    log = []
    while env.agents:
        actions = {agent: pick(seen[agent]["action_mask"], len(log)) for agent in env.agents}
        seen, *outcome, _ = env.step(actions)
        log.append([actions, seen["player_0"]["observation"], outcome, env.state()])
    return {"actions": env.action_space("player_0").n, "game": digest(log), "outcome": outcome}


@area
def gymnasium_single(game):
    results = {}
    for label, arguments in {
        "default": {},
        "agent": {"opponent": card_agents.load(STYLE[game], game), "seat": 1, "dense_reward": 1},
        "function": {"opponent": last_legal, "encoding": "moves", **VARIANT[game]},
        "list": {"opponent": ["random", "first"], "on_illegal": "raise", **VARIANT[game]},
    }.items():
        env = gymnasium.make(f"card_envs/{game.title()}-v0", **arguments)
        _, info = env.reset(seed=2)
        log = []
        for step in range(70):
            *outcome, info = env.step(pick(env.unwrapped.action_masks(), step))
            log.append([outcome, [info[key] for key in INFO]])
            if outcome[2] or outcome[3]:
                log.append(env.reset()[0])
        space = env.observation_space
        results[label] = {"play": digest(log), "space": digest([space.low, space.high])}
    env = gymnasium.make(f"card_envs/{game.title()}-v0")
    _, reward, terminated, _, info = env.step(env.reset(seed=2)[1]["action_mask"].argmin())
    return {**results, "forfeit": [reward, terminated, info["forfeit"]]}


@area
def gymnasium_vector(game):
    results = {}
    for mode, opponent in [("NextStep", "greedy"), ("SameStep", ["random", last_legal])]:
        envs = gymnasium.make_vec(
            f"card_envs/{game.title()}-v0",
            3,
            opponent=opponent,
            autoreset_mode=mode,
            **VARIANT[game],
        )
        log = [envs.reset(seed=5)[0]]
        for step in range(60):
            *outcome, infos = envs.step(picks(envs.action_masks(), step))
            log.append([outcome, [infos[key] for key in INFO], infos.get("final_obs")])
        results[mode] = {"play": digest(log), "table": envs.unwrapped.table(1).legal_moves()}
    return results


@area
def card_vec_env(game):
    results = {}
    for label, arguments in {
        "cards": {"opponent": ["random", "greedy"], "dense_reward": 0.5},
        "moves": {"encoding": "moves", "seat": 0, "skip_forced": True, "limit_is_ending": True},
    }.items():
        envs = CardVecEnv(game, 3, seed=6, **arguments, **VARIANT[game])
        log, episodes = [envs.reset()], []
        for step in range(60):
            *outcome, infos = envs.step(picks(envs.env_method("action_masks"), step))
            log.append(outcome)
            for info in (infos[row] for row in np.flatnonzero(outcome[2])):
                log.append(info["terminal_observation"])
                episode = info["episode"]
                episodes.append([episode["r"], episode["l"], info["TimeLimit.truncated"]])
        results[label] = {"play": digest(log), "episodes": episodes}
    return results


@area
def agents(game):
    seen = greedy_game(game)[0]
    table = max(seen[20:40], key=lambda table: len(table.legal_moves()))
    results = {"names": present(card_agents.names(game))}
    for label, source in {
        **{name: name for name in ("first", "random", "greedy", STYLE[game])},
        "search": "ismcts:simulations=20,rollouts=random",
        "checkpoint": SAMPLES / f"checkpoint-v1-{game}.safetensors",
        "function": last_legal,
    }.items():
        agent = card_agents.load(source, game, seed=3)
        chosen = [agent.choose(table) for _ in range(3)]
        agent.reseed(3)
        results[label] = {
            "game": agent.game,
            "choose": [*chosen, agent.choose(table)],
            "act": [agent.act(Batch(game, 4, seed=1, encoding=e)) for e in ENCODINGS],
            "probabilities": agent.probabilities(table),
            "value": agent.value(table),
            "identity": present(agent.identity()),
        }
    greedy = card_agents.load("greedy", game)
    return {**results, "named": [greedy.name, greedy.identity()]}


@area
def endgames(game):
    if game != "survive":
        return {}
    games = (greedy_game(game, seed, hand_size=3)[0] for seed in range(4))
    solved = [solve(next(t for t in seen if not t.position()["draw_pile"])) for seen in games]
    return dict(enumerate(solved))


@area
def evaluation(game):
    checkpoint = SAMPLES / f"checkpoint-v1-{game}.safetensors"
    match = evaluate(game, "greedy", STYLE[game], games=24, seed=3, workers=1, **VARIANT[game])
    network = evaluate(game, checkpoint, "random", games=20, workers=1)
    duel = compare(game, "greedy", STYLE[game], against="first", games=20, seed=1, workers=1)
    counts = "score low high games deals wins draws losses truncated par mean_return"
    verdict = "verdict difference low high games_to_settle first_score second_score"
    return {
        "match": fields(match, f"{counts} agent opponent rules seed"),
        "seats": [fields(seat, "score wins draws losses") for seat in match.seats],
        "match json": unversioned(match.to_json()),
        "checkpoint": fields(network, counts),
        "hash": network.agent["sha256"] == hashlib.sha256(checkpoint.read_bytes()).hexdigest(),
        "comparison": fields(duel, f"{verdict} first second against"),
        "comparison json": unversioned(duel.to_json()),
    }


@area
def report_cards(game):
    card = report_card(game, "random", games=2, seed=1, workers=1)
    names = (
        "suite standard rungs rating low high seconds_per_move unused_moves "
        "endgame_decisions endgame_blunders blunder_rate"
    )
    return {
        "fields": present(fields(card, names)),
        "json": present(card.to_json()),
        "rung": present(card.rungs[0].to_json()),
        "standard": card.standard,
    }


@area
def tournaments(game):
    entries = {"greedy": "greedy", "style": STYLE[game], "weak": ["random", "first"]}
    result = tournament(game, entries, games=12, seed=2, out="results", workers=1)
    frames = fields(result, "ratings cross_table pairs")
    return {
        **fields(result, "cycles failures agents rules seed games"),
        **{name: frame.reset_index() for name, frame in frames.items()},
        "files": present(sorted(p.name for p in Path("results").glob("*.csv"))),
        "json": present(json.loads(Path("results/tournament.json").read_text())),
    }


@area
def recordings(game):
    analysis.record(game, ["greedy", STYLE[game]], games=6, seed=1, out="recording")
    recording = analysis.Recording.load("recording")
    moves = recording.moves
    return {
        "games": columns(recording.games),
        "moves": columns(moves),
        "parquet": columns(pd.read_parquet("recording/games.parquet")),
        "table": recording.table(2, step=25).position(),
        "offers": columns(recording.offers(moves.query("game == 1"))),
        "estimate": analysis.estimate(moves, "share", by=["seat", "stage"]),
        "quote": analysis.quote(analysis.estimate(recording.games, "share_0")),
        "variant": columns(analysis.record(game, "random", games=3, **VARIANT[game]).games),
    }


@area
def balances(game):
    changes = [CHANGE[game], PRESET[game]]
    study = analysis.balance(game, changes, agents=["greedy"], games=20, seed=1, workers=1)
    return {
        **fields(study, "measures differences styles dominant_styles"),
        "json": present(study.to_json()),
    }


@area
def forced_moves(game):
    choices = {"survive": ["keep another"], "supply": ["scrap", "scrap row"]}[game]
    trials = analysis.card_values(game, agent="greedy", games=3, seed=1)
    agent = {"survive": "builder", "supply": "thinner"}[game]  # greedy seldom has an Ace
    others = {c: analysis.card_values(game, c, agent=agent, games=10) for c in choices}
    decisions = analysis.compare_moves(game, "greedy", STYLE[game], games=2, seed=1)
    return {
        "card_values": columns(trials),
        "choices": {choice: columns(rows[["move", "gain"]]) for choice, rows in others.items()},
        "by suit": analysis.estimate(trials, "gain", by="suit"),
        "compare_moves": columns(decisions),
    }


@area
def win_chances(game):
    seen, moves = greedy_game(game)
    return {
        "move_chances": present(analysis.move_chances(seen[0], playouts=4)),
        "chances": present(analysis.chances(seen[:2], seat=0, agent="greedy", playouts=4, seed=1)),
        "win_curve": present(analysis.win_curve(seen[0], moves[:4], seat=1, playouts=4)),
        "mistakes": present(analysis.mistakes(seen[:9], moves[:8], top=2, playouts=4)),
    }


@area
def replays(game):
    seen, moves = greedy_game(game, **CHANGE[game])
    Replay(seen[0], moves, agents=["greedy", "greedy"]).save("game.json")
    replay = Replay.load("game.json")
    written = json.loads(replay.to_json())
    return {
        **fields(replay, "rules agents"),
        "moves": digest(replay.moves),
        "tables": digest([table.observe(0) for table in replay.tables()]),
        "at": [replay.table(12).legal_moves(), replay.table().returns()],
        "file": {**written, "moves": digest(written["moves"])},
    }


@area
def training(game):
    model = train(game, opponent="random", steps=64, seed=1, settings=TINY, out="run")
    found = exploit(game, "greedy", steps=64, games=2, settings=TINY, progress=False)
    table = Table(game, seed=1)
    moves = [card_agents.load(agent, game).choose(table) for agent in (model, "run")]
    files = ("agent.safetensors", "settings.json", "curve.csv", "tensorboard", "resume.safetensors")
    return {
        "model": "MaskablePPO" in [kind.__name__ for kind in type(model).__mro__],
        "plays": [move in table.legal_moves() for move in moves],
        "files": {name: Path("run", name).exists() for name in files},
        "settings": present(json.loads(Path("run/settings.json").read_text())["settings"]),
        "exploit": present(fields(found, "response steps seconds")),
        "response": present(fields(found.response, "score low high")),
    }


@area
def commands(game):
    ((option, value),) = CHANGE[game].items()
    change, style, small = f"{option}={value}", STYLE[game], ("--games", 10, "--seed", 4)
    here = (*small, "--workers", 1)
    results = {
        "eval": command("eval", game, "greedy", style, *here, "--rule", change, "--replays", "r"),
        "tournament": command("tournament", game, "greedy", f"style={style}", "random", *here),
        "record": command("record", game, "greedy", *small, "--preset", PRESET[game], "--out", "d"),
        "balance": command(
            "balance", game, "--vs", change, "--agent", "greedy", "--no-styles", *here
        ),
    }
    replay = command("replay", min(Path("r").glob("*.json")), "--at", 12)
    return {**{name: unversioned(result) for name, result in results.items()}, "replay": replay}


if __name__ == "__main__":
    PROGRAM.write_results()
