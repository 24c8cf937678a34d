"""Real Ray clusters, on loopback only, with nothing that reports usage or looks for a cloud."""

import hashlib
import os
import secrets
import signal
import socket
import tempfile
import time

import numpy as np
import psutil
import pytest

import card_agents
from card_agents import Player
from card_agents.networks.checkpoint import Checkpoint
from card_agents.networks.network import Weights, layer_shapes
from card_envs import CardEnvsError
from card_envs.ruleset import Ruleset
from card_experiments.common.workers import finish_chunks
from card_experiments.common.workers.cluster import PRIVATE_NODE, privately
from card_experiments.evaluation import evaluate
from card_experiments.evaluation.tournaments import tournament
from tests.card_experiments import policies
from tests.card_experiments.common.workers.mapping import map_chunks

LOOPBACK = {"127.0.0.1", "::ffff:127.0.0.1", "::1"}


@pytest.fixture(scope="module", autouse=True)
def own_token_and_folder():
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_TMPDIR", folder)
        patch.setenv("RAY_AUTH_MODE", "token")
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
        patch.delenv("RAY_ADDRESS", raising=False)
        yield


def assert_private():
    processes = psutil.Process().children(recursive=True)
    addresses = set()
    for process in processes:
        try:
            assert not any(part.endswith("dashboard.py") for part in process.cmdline())
            ends = [end for link in process.net_connections() for end in (link.laddr, link.raddr)]
        except psutil.NoSuchProcess:
            continue
        addresses |= {end.ip for end in ends if end}
    assert addresses
    assert addresses <= LOOPBACK


class TestTwoNodes:
    @pytest.fixture(scope="class")
    @staticmethod
    def address():
        with privately():
            import ray
            from ray.cluster_utils import Cluster

            cluster = Cluster()
            try:
                for gpus in (0, 1):  # Ray takes our word for it
                    node = {**PRIVATE_NODE, "num_gpus": gpus}
                    cluster.add_node(num_cpus=1, node_ip_address="127.0.0.1", **node)
                yield cluster.address
            finally:
                ray.shutdown()
                cluster.shutdown()

    @pytest.fixture(scope="class")
    @staticmethod
    def connected(address):
        import ray

        ray.init(address, log_to_driver=False)
        return address

    @pytest.mark.slow
    def test_the_command_connects_by_address_and_gives_the_local_result(self, address, cli):
        arguments = "tournament", "supply", "greedy", "rush", "random", "--games", 200, "--json"
        assert cli(*arguments, "--ray", address).json() == cli(*arguments, "--workers", 1).json()

    def test_a_users_player_and_game_travel_with_the_work(self, connected, leduc):
        class Wary(Player):
            def start(self, seat, seed):
                self.mood = seed

            def choose(self, table):
                return table.legal_moves()[(self.mood + len(table.history())) % 2]

        here, there = (evaluate(leduc, Wary, "random", games=200, ray=r) for r in (None, connected))
        assert here == there

    def test_both_nodes_work_and_on_loopback_only(self, connected, tmp_path):
        def meet(chunk):
            import ray

            (tmp_path / str(chunk)).touch()
            while not (tmp_path / str(1 - chunk)).exists():
                time.sleep(0.01)
            return ray.get_runtime_context().get_node_id().encode()

        assert len(set(map_chunks(meet, [0, 1], ray=connected))) == 2
        assert_private()

    @pytest.mark.slow
    def test_a_worker_killed_in_mid_run_changes_nothing(self, connected, tmp_path):
        fuse = tmp_path / "fuse"

        def policy(observations, masks):
            if len(masks) > 40 and fuse.exists():  # only later chunks are this large
                fuse.unlink(missing_ok=True)
                os.kill(os.getpid(), signal.SIGKILL)
            return masks.argmax(axis=1)

        field = ["greedy", "builder", policy]
        expected = tournament("survive", field, games=400, workers=1).to_json()
        fuse.touch()
        assert tournament("survive", field, games=400, ray=connected).to_json() == expected
        assert not fuse.exists()

    @pytest.mark.slow
    def test_work_that_asks_for_a_gpu_is_given_one(self, connected):
        def visible(chunk):
            return os.environ["CUDA_VISIBLE_DEVICES"]

        finished = finish_chunks(visible, range(3), ray=connected, gpu=True)
        assert [outcome.result() for _, outcome in finished] == ["0"] * 3

    def test_a_checkpoint_travels_with_the_work(self, connected, tmp_path):
        rules, path = Ruleset("supply"), tmp_path / "agent.safetensors"
        generator, tensors = np.random.default_rng(0), {}
        for layer, shape in layer_shapes(rules.encoding("moves"), 16, 16).items():
            tensors[f"{layer}.weight"] = generator.standard_normal(shape, np.float32)
            tensors[f"{layer}.bias"] = np.zeros(shape[0], np.float32)
        Checkpoint(rules, Weights(tensors, rules.encoding("moves")), {}).save(path)
        expected = evaluate("supply", path, "random", games=20, workers=1)
        assert expected.agent["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()

        agent = card_agents.load(path, "supply")
        path.unlink()
        assert evaluate("supply", agent, "random", games=20, ray=connected) == expected

    def test_an_agents_error_comes_back_as_it_was_raised(self, connected):
        with pytest.raises(CardEnvsError, match=r"^agent 'raising' failed with RuntimeError"):
            evaluate("survive", policies.raising, "random", games=2, ray=connected)


def test_a_new_cluster_is_private_and_ends_with_the_job():
    import ray

    for process in map_chunks(lambda chunk: os.getpid(), [0], ray="local", workers=1):
        assert process != os.getpid()
        assert_private()
    assert not ray.is_initialized()


@pytest.mark.slow
def test_a_task_that_runs_out_of_memory_is_given_up_with_the_reason(monkeypatch):
    monkeypatch.setenv("RAY_memory_usage_threshold", "0.0001")  # so that any task is too much
    with pytest.raises(CardEnvsError, match="ran out of memory"):
        list(map_chunks(time.sleep, [1000], ray="local", workers=1))


def test_an_address_where_nothing_listens_is_refused():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(CardEnvsError, match="no Ray cluster answers"):
            list(map_chunks(str, [0], ray=f"127.0.0.1:{deaf.getsockname()[1]}"))


@pytest.mark.parametrize("address", ["", "greedy", "127.0.0.1", "127.0.0.1:99999", True])
def test_what_is_no_address_is_refused(address):
    with pytest.raises(CardEnvsError, match="a Ray address is HOST:PORT"):
        list(map_chunks(str, [0], ray=address))
