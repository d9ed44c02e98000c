"""What pre-fork and threaded servers do to a library."""

import subprocess
import sys

import pytest

from tests.support.skills import posix_only, skill

START = """
import os, signal, threading
from skillsync import *
def use(client):
    index = load_skill_index_from_registry(client, RegistrySkillFilter.by_query("tea"))
    return index.select("tea")[0].skill.name
def connect():
    return SkillRegistryClient(SkillRegistryConfig.from_env())
"""


def output_of(script):
    done = subprocess.run([sys.executable, "-c", START + script], capture_output=True, timeout=120)
    assert done.returncode == 0 and b"Traceback" not in done.stderr, done.stderr.decode()
    return done.stdout.decode().split()


@pytest.fixture(autouse=True)
def tea(registry):
    registry.publish("tea", 1, skill())


@posix_only
def test_a_client_works_after_a_fork_on_connections_of_its_own(registry):
    script = """
client = connect()
client.get_skill("tea")
if not os.fork():
    signal.alarm(60)
    print(use(client), flush=True)
    client.close()
    os._exit(0)
print(os.wait()[1], client.get_skill("tea").name)
"""
    assert output_of(script) == ["tea", "0", "tea"]
    before, *in_the_child, after = (request.client_address for request in registry.requests)
    assert before == after and before not in in_the_child


@posix_only
def test_forks_while_other_threads_are_at_work():
    script = """
client = connect()
index = load_skill_index_from_registry(client, RegistrySkillFilter.by_query("tea"))
def work():
    while True:
        client.fetch_skill("tea")
for _ in range(3):
    threading.Thread(target=work, daemon=True).start()
for _ in range(8):
    if not os.fork():
        signal.alarm(60)
        os._exit(use(client) != index.select("tea")[0].skill.name)
    print(os.wait()[1], flush=True)
os._exit(0)
"""
    assert output_of(script) == ["0"] * 8


@pytest.mark.parametrize("first_use", ["client = connect(); use(client)", "client = None"])
def test_a_thread_that_outlives_the_main_one(first_use):
    script = f"""
{first_use}
def serve():
    threading.main_thread().join()
    print(use(client or connect()))
threading.Thread(target=serve).start()
"""
    assert output_of(script) == ["tea"]
