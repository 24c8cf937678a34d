"""A user's own network, reward and recording; and a checkpoint does all that ppo does."""

import functools
import json
import sys

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from torch import nn

import card_agents
from card_agents.networks.checkpoint import pack_tensors, parse_tensors
from card_envs import Batch, CardEnvsError, Table
from card_experiments import evaluate, exploit, train
from card_experiments.analysis import advise, record
from tests.card_experiments.training import nim
from tests.card_experiments.training.networks import Flat, Listener, Mine, for_losing

MODULE = Mine.__module__
SMALL = {"games": 64, "rollout": 8}
TINY = ("--set", "games=16", "--set", "rollout=4", "--steps", 256, "--games", 12)
SHORT = {"ranks": 5, "hand_size": 3}
NETWORKS = pytest.mark.parametrize("network", [Mine, Flat, Listener], ids=lambda n: n.__name__)


def tables(count, game="survive", moves=5, **rules):
    """Each after a few moves, at a real choice."""
    found = []
    for seed in range(count):
        table, agent = Table(game, seed=seed, **rules), card_agents.load("random", game, seed=seed)
        for _ in range(moves):
            table.play(agent.choose(table))
        found += [table] * (len(table.legal_moves()) > 1)
    return found


@NETWORKS
def test_a_users_network_learns_and_its_checkpoint_plays_as_the_model_does(network, tmp_path):
    game = nim.register()
    settings = {"games": 128, "rollout": 8, "learning_rate": 0.02}
    model = train(
        game, network=network, opponent="random", steps=25_000, settings=settings, out=tmp_path
    )
    saved = card_agents.load(tmp_path, game, network=network)
    named = f"{tmp_path}:network={MODULE}:{network.__name__}"
    results = [evaluate(game, agent, "random", games=400) for agent in (model, saved, named)]
    assert results[0].low > 0.9
    assert len({result.wins for result in results}) == 1
    assert json.loads((tmp_path / "score.json").read_text())["agent"]["name"].endswith(
        named.partition(":")[2]
    )


@NETWORKS
@pytest.mark.parametrize("opponent", ["self", "league"])
def test_it_goes_with_self_play_the_league_drawn_options_and_resuming(
    cli, tmp_path, network, opponent
):
    flags = ("--network", f"{MODULE}:{network.__name__}", "--opponent", opponent, "--out", tmp_path)
    flags += ("--draw", "one_per_suit", "--reward", f"{MODULE}:for_losing", "--device", "cpu")
    assert cli("train", "survive", *flags, *TINY).code == 0
    before = parse_tensors((tmp_path / "resume.safetensors").read_bytes())[0]
    resumed = cli("train", "survive", "--resume", "--steps", 320, "--games", 2, "--out", tmp_path)
    assert resumed.code == 0, resumed.err
    after = parse_tensors((tmp_path / "resume.safetensors").read_bytes())[0]
    change = {name: np.abs(after[name] - before[name]).max() for name in before}
    assert 0 < change["network/value.weight"] < 0.01
    assert not any(size for name, size in change.items() if name.startswith("snapshot"))
    assert any(name.startswith("snapshot") for name in change) == (opponent == "league")


@pytest.mark.slow
def test_several_seeds_on_workers_give_the_agents_of_single_runs(cli, tmp_path):
    flags = ("train", "supply", "--network", f"{MODULE}:Flat", *TINY, "--json")
    runs = cli(*flags, "--seeds", 2, "--workers", 1, "--out", tmp_path / "all").json()["runs"]
    single = cli(*flags, "--seed", 1, "--out", tmp_path / "one").json()
    assert runs[0]["agent"]["sha256"] != runs[1]["agent"]["sha256"] == single["agent"]["sha256"]
    pattern = f"both={tmp_path}/all/seed-*:temperature=1,network={MODULE}:Flat"
    assert cli("tournament", "supply", pattern, "random", "--games", 4).code == 0


@pytest.mark.slow
def test_an_object_must_be_given_again_to_resume_and_a_model_brings_its_network(tmp_path):
    maker, how = functools.partial(Flat), {"out": tmp_path / "run", "resume": True, "steps": 1024}
    model = train("supply", network=maker, steps=512, settings=SMALL, out=tmp_path / "run")
    with pytest.raises(CardEnvsError, match=r"the network was Flat .* pass it to train again"):
        train("supply", **how)
    assert train("supply", network=maker, **how).num_timesteps == 1024
    assert isinstance(train("supply", init=model, steps=1, settings=SMALL).policy.layers, Flat)
    with pytest.raises(CardEnvsError, match="no weights of a network of your own"):
        train("supply", init="ppo", network=Mine)


@pytest.mark.parametrize("network", [Mine, Flat])
def test_the_model_saves_loads_and_learns_on_with_stable_baselines3(network, tmp_path):
    model = train("supply", network=network, draw="health", steps=512, settings=SMALL)
    model.save(tmp_path / "model.zip")
    loaded = MaskablePPO.load(tmp_path / "model.zip", model.env)
    observations = model.env.reset()
    masks, agent = model.env.action_masks(), card_agents.load(model, "supply")
    actions, _ = loaded.predict(observations, action_masks=masks, deterministic=True)
    for row in range(8):
        table, move = model.env.table(row), agent.choose(model.env.table(row))
        assert actions[row] == (
            table.action_id(move) if network is Flat else table.legal_moves().index(move)
        )
    before = loaded.policy.layers.value.weight.clone()
    assert not torch.equal(loaded.learn(512).policy.layers.value.weight, before)


def test_a_history_is_the_last_moves_with_seats_counted_from_the_mover():
    model = train("survive", network=Listener, steps=1, settings=SMALL, players=3)
    agent, module, table = (
        card_agents.load(model, "survive"),
        model.policy.layers,
        Table("survive", players=3, seed=1),
    )
    for _ in range(12):
        agent.probabilities(table)
        [shown] = module.last_history.tolist()
        told = [((seat - table.to_move) % 3 + 1, move) for seat, move in table.history()]
        assert [(seat, module.move_names[name]) for seat, name in shown] == ([(0, "")] * 3 + told)[
            -3:
        ]
        table.play(table.legal_moves()[-1])
    with pytest.raises(CardEnvsError, match="keep_history=True"):
        agent.act(Batch("survive", 2, players=3))
    with pytest.raises(CardEnvsError, match="reads the history"):
        model.learn(64)


def test_a_history_hides_a_secret_move():
    from card_envs import load_game
    from tests.release.pins import SAMPLES

    game = load_game(SAMPLES / "game-1ea7740-tricks.py")
    model = train(game, network=Listener, opponent="random", steps=1, settings=SMALL)
    table, module = Table(game, seed=1), model.policy.layers
    table.play(table.legal_moves()[0])
    card_agents.load(model, game).probabilities(table)
    assert module.move_names[module.last_history[0, -1, 1]] == "pass"


def test_a_network_that_changes_its_inputs_in_place_learns_as_one_that_does_not():
    """The magnet, the update and later epochs all read a rollout's inputs again."""

    class Shifting(Listener):
        def forward(self, summaries, moves, owners, history):
            return super().forward(summaries - 1, moves * 2, owners, history // 2)

    class InPlace(Listener):
        def forward(self, summaries, moves, owners, history):
            return super().forward(
                summaries.sub_(1), moves.mul_(2), owners, history.floor_divide_(2)
            )

    def learned(network):
        model = train(nim.register(), network=network, steps=512, settings=SMALL | {"magnet": 1})
        return nn.utils.parameters_to_vector(model.policy.parameters())

    assert torch.equal(learned(InPlace), learned(Shifting))


def spoilt(spoil):
    class Spoilt(Mine):
        def forward(self, *inputs):
            return spoil(*super().forward(*inputs))

    return Spoilt


class Unmade(Mine):
    def __init__(self):
        pass


class NamesNoEncoding(Mine):
    encoding = "pixels"


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        (spoilt(lambda s, v: s), r"'Spoilt' must return \(scores, values\)"),
        (
            spoilt(lambda s, v: (v, v)),
            r"'Spoilt' must return scores of shape \(\d+,\), one for each legal",
        ),
        (spoilt(lambda s, v: (s, s)), "'Spoilt' must return values of shape"),
        (
            spoilt(lambda s, v: (s.long(), v)),
            "'Spoilt' must return its scores as a tensor of floats",
        ),
        (spoilt(lambda s, v: (s * np.nan, v)), "'Spoilt' must return finite scores"),
        (spoilt(lambda s, v: (s, v / 0)), "'Spoilt' must return finite values"),
        (spoilt(lambda s, v: (s, (v - v).sqrt())), "'Spoilt' has a gradient that is NaN"),
        (spoilt(lambda s, v: (s.detach(), v.detach())), "'Spoilt' cannot learn"),
        (
            spoilt(lambda s, v: s @ v),
            r"'Spoilt' failed with RuntimeError.*test_own_networks.py, line",
        ),
        (spoilt(lambda s, v: sys.exit()), "'Spoilt' failed with SystemExit"),
        (Unmade, "Unmade' failed with TypeError"),
        (NamesNoEncoding, "NamesNoEncoding'.*unknown encoding 'pixels'"),
        (lambda a, b: "text", "must be a torch.nn.Module"),
        (nn.Identity, "must have parameters"),
        (Mine(3, 4), "must be the class"),
        ("networks.py:Mine", "as module:attribute"),
        (f"{MODULE}:Nothing", "cannot import network"),
    ],
)
def test_a_faulty_network_is_named(network, cause):
    with pytest.raises(CardEnvsError, match=cause):
        train("survive", network=network, steps=512, settings=SMALL, progress=False)


def test_loading_imports_only_what_the_user_names(tmp_path, monkeypatch):
    train("supply", network=Mine, steps=1, settings=SMALL, out=tmp_path)
    file = tmp_path / "agent.safetensors"
    tensors, about = parse_tensors(file.read_bytes())
    about["network"]["name"] = "trap:Mine"
    file.write_bytes(pack_tensors(tensors, about))
    (tmp_path / "trap.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(CardEnvsError, match=r"imports only what you name.*network=trap:Mine"):
        card_agents.load(tmp_path, "supply")
    assert card_agents.load(tmp_path, "supply", network=Mine).is_custom
    assert "trap" not in sys.modules
    for other, cause in ((Flat, "the encoding 'moves'"), (Listener, "a history of 0")):
        with pytest.raises(CardEnvsError, match=f"does not fit these weights.*{cause}"):
            card_agents.load(tmp_path, "supply", network=other)
    with pytest.raises(CardEnvsError, match=r"position.0.weight is \(32, 72\) in the module"):
        card_agents.load(tmp_path, "supply", network=lambda a, b: Wider(a, b))
    with pytest.raises(CardEnvsError, match="'ppo' has no weights"):
        card_agents.load("ppo", "supply", network=Mine)


class Wider(Mine):
    def __init__(self, summary_size, move_size):
        super().__init__(summary_size + 1, move_size)

    def forward(self, summaries, moves, owners):
        return super().forward(nn.functional.pad(summaries, (0, 1)), moves, owners)


def test_a_reward_of_any_size_replaces_the_return_and_sees_each_games_own_rules():
    def reward(table, seat):
        met.add((table.to_move, table.rules["misere"], len(table.history()) > 7))
        return for_losing(table, seat)

    game, met = nim.register(), set()
    model = train(
        game, opponent="random", reward=reward, draw="misere", steps=25_000, settings=SMALL
    )
    assert met == {(None, False, True), (None, True, True)}
    assert evaluate(game, model, "random", games=400).high < 0.2


@pytest.mark.parametrize(
    ("reward", "cause"),
    [
        (lambda table, seat: None, "must return a finite number below 1e30, not None"),
        (lambda table, seat: np.nan, "must return a finite number below 1e30, not nan"),
        (lambda table: 1, "the reward '<lambda>' failed with TypeError"),
        (3, "must be a class or a function"),
    ],
)
def test_a_faulty_reward_is_named(reward, cause):
    with pytest.raises(CardEnvsError, match=cause):
        train(nim.register(), reward=reward, steps=1024, settings=SMALL)


@pytest.mark.parametrize("network", [None, pytest.param(Listener, marks=pytest.mark.slow)])
def test_imitation_learns_a_recordings_moves_first(network, tmp_path):
    record("supply", "greedy", games=100, out=tmp_path / "games")
    settings = {**SMALL, "imitation_steps": 40_000}
    train(
        "supply",
        imitate=tmp_path / "games",
        network=network,
        steps=1,
        settings=settings,
        out=tmp_path / "run",
    )
    fresh, agent = (
        record("supply", "greedy", games=5, seed=1),
        card_agents.load(tmp_path / "run", "supply", network=network),
    )
    choices = fresh.moves.query("choices > 1").sample(100, random_state=0)
    agrees = [
        agent.choose(fresh.table(row.game, row.step)) == row.move for row in choices.itertuples()
    ]
    assert np.mean(agrees) > 0.7
    for file in (tmp_path / "games").glob("*.parquet"):
        file.unlink()
    assert train("supply", out=tmp_path / "run", resume=True, steps=1024).num_timesteps == 1024


def test_a_recording_of_another_game_is_refused():
    with pytest.raises(CardEnvsError, match="is of Survive!, and the run is of Supply"):
        train("supply", imitate=record("survive", "greedy", games=2))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"network": Mine, "settings": {"width": 9}}, "width needs the built-in network"),
        ({"network": Flat, "settings": {"encoding_version": 2}}, "encoding_version cannot change"),
        ({"settings": {"imitation_steps": 9}}, "needs a recording"),
        ({"settings": {"sparring": 0.1}}, "needs an agent as the opponent"),
        ({"settings": {"dense_reward": 1}}, "Nim has none"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(arguments, cause):
    with pytest.raises(CardEnvsError, match=cause):
        train(nim.register(), **arguments)


def test_a_checkpoint_at_temperature_1_draws_its_moves_from_its_policy(tmp_path):
    folder = tmp_path / "a=1, b:c"
    train(game := nim.register(), opponent="random", steps=2048, settings=SMALL, out=folder)
    likeliest, mixed = (card_agents.load(f"{folder}{s}", game) for s in ("", ":Temperature = 1"))
    batch, chances = Batch(game, 4000), list(mixed.probabilities(Table(game)).values())
    assert np.bincount(mixed.act(batch)) / 4000 == pytest.approx(chances, abs=0.03)
    assert set(likeliest.act(batch)) == {np.argmax(chances)}
    with pytest.raises(CardEnvsError, match="did you mean 'temperature'"):
        card_agents.load(f"{folder}:temprature=1", game)
    for source in (f"{folder}:temperature=1", f"champion:network={folder},simulations=9"):
        with pytest.raises(CardEnvsError, match="is an input"):
            train(game, opponent=source, out=folder, overwrite=True)


@pytest.mark.parametrize(
    ("network", "gamma"),
    [(None, 1), (None, 0.9), (Mine, 1), pytest.param(Listener, 1, marks=pytest.mark.slow)],
)
@pytest.mark.slow
def test_champion_improves_a_users_checkpoint_in_a_users_game(network, gamma, tmp_path):
    game, settings = nim.register(), {**SMALL, "gamma": gamma}
    train(game, network=network, opponent="random", steps=1, settings=settings, out=tmp_path)
    bare, champion = (
        card_agents.load(name, game, network=network)
        for name in (tmp_path, f"champion:network={tmp_path},simulations=8")
    )
    table = Table(game)
    for move in ["take three"] * 6:
        table.play(move)
    table.play("take one")
    assert champion.choose(table) == "take three"
    scores = [evaluate(game, agent, "random", games=100).score for agent in (bare, champion)]
    assert scores[1] > scores[0]
    with pytest.raises(CardEnvsError, match="champion:network=PATH"):
        card_agents.load("champion", game)


def test_champion_searches_alike_in_compiled_code_and_in_batches(game, monkeypatch):
    from card_agents.search import lookahead

    def moves(name):
        agent = card_agents.load(name, game)
        return [agent.choose(table) for table in tables(30, game, moves=27)]

    compiled = moves("champion:simulations=24")
    assert moves("champion:network=ppo,simulations=24") == compiled != moves("ppo")
    monkeypatch.setattr(lookahead, "runs_compiled", lambda *_: False)
    assert moves("champion:simulations=24") == compiled


@NETWORKS
def test_a_users_network_sees_no_hidden_card_and_serves_the_other_commands(network, tmp_path):
    train("survive", network=network, steps=1, settings=SMALL, out=tmp_path, **SHORT)
    bare, champion = (
        card_agents.load(name, "survive", network=network)
        for name in (tmp_path, f"champion:network={tmp_path},simulations=8")
    )
    for table in tables(4, **SHORT):
        other = table.redeal(table.to_move, 1)
        assert bare.probabilities(table) == bare.probabilities(other)
        assert champion.probabilities(table) == champion.probabilities(other)
    assert set(advise(table, agent=bare, budget=0.05).moves["move"]) == set(table.legal_moves())
    found = exploit(
        "survive", bare, steps=64, games=2, settings={"games": 16, "rollout": 4}, **SHORT
    )
    assert "trained response" in [attack.name for attack in found.attackers]


def test_drawn_options_may_not_outgrow_what_an_opponent_observes(tmp_path):
    train("survive", network=Flat, draw="one_per_suit", steps=1, settings=SMALL, out=tmp_path)
    flat = card_agents.load(tmp_path, "survive", network=Flat)
    with pytest.raises(CardEnvsError, match=r"change the size of what .* observes"):
        train("survive", opponent=flat, draw={"players": "2..6"})
    with pytest.raises(CardEnvsError, match="change the observation's size"):
        train("survive", network=Flat, draw={"players": "2..6"})
    # Without drawing anything, a run from this network still shows it the option.
    model = train("survive", init=flat, opponent=flat, steps=1, settings=SMALL)
    assert model.policy.network.reader.drawn == ("one_per_suit",)


def test_champion_takes_the_name_that_train_prints(tmp_path):
    train(
        game := nim.register(),
        network=Mine,
        opponent="first",
        steps=1,
        settings=SMALL,
        out=tmp_path,
    )
    name = f"champion:network={tmp_path}:temperature=1,network={MODULE}:Mine,simulations=12"
    mixed, plain = (card_agents.load(n, game) for n in (name, name.replace("=1,", "=0,")))
    assert len({mixed.choose(Table(game)) for _ in range(12)}) > 1
    assert len({plain.choose(Table(game)) for _ in range(12)}) == 1
