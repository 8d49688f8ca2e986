"""Real nodes as real processes, on a DDS domain of their own, and a probe that listens to them."""

import contextlib
import itertools
import json
import multiprocessing
import os
import signal
import subprocess
import time
from collections import defaultdict

import pytest

from carla_aeb_braking.ros.description import describe_nodes
from carla_aeb_braking.ros.executables import NODE_MODULES
from carla_aeb_braking.ros.processes import node_command
from carla_aeb_braking.run_options import LaunchOptions
from carla_sensor_sim.messages.json_messages import from_json
from carla_sensor_sim.scenario.trace import TraceRow

# Only a failure waits this long. It allows for a first compile on a busy machine.
PATIENCE_S = 180
_namespaces = (f"test_{os.getpid()}_{number}" for number in itertools.count())
# What ``python -m`` does, in a process that is running already.
FORKED_PROGRAM = """
import os, runpy, sys
os.environ.clear()
os.environ.update(environment)
if log:
    os.dup2(os.open(log, os.O_WRONLY), 2)
sys.path.insert(0, os.getcwd())
sys.argv = command[2:]
runpy.run_module(command[2], run_name="__main__")
"""


@pytest.fixture(scope="session", autouse=True)
def ros_context():
    rclpy = pytest.importorskip("rclpy")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROS_DOMAIN_ID", str(20 + os.getpid() % 80))
        patch.setenv("ROS_PYTHON_CHECK_FIELDS", "1")
        from rclpy.signals import SignalHandlerOptions

        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        yield
        rclpy.try_shutdown()


class Probe:
    def __init__(self):
        import rclpy
        from rclpy.executors import SingleThreadedExecutor

        self.namespace = next(_namespaces)
        self.node = rclpy.create_node("probe", namespace=self.namespace)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.heard = defaultdict(list)
        self._clients = {}

    def listen(self, kind, topic, latched=False):
        from rclpy.qos import DurabilityPolicy, QoSProfile

        durability = DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE
        self.node.create_subscription(
            kind, topic, self.heard[topic].append, QoSProfile(depth=2000, durability=durability)
        )
        return self.heard[topic]

    def publisher(self, kind, topic):
        publisher = self.node.create_publisher(kind, topic, 10)
        self.until(publisher.get_subscription_count)
        return publisher

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            assert time.monotonic() < deadline, "the awaited condition never held"
            self.executor.spin_once(timeout_sec=0.05)

    def client(self, service, kind=None):
        """Best made before the node starts: DDS drops a reply to a client that it has yet to discover."""
        from std_srvs.srv import Trigger

        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind or Trigger, service)
        return self._clients[service]

    def call(self, service, kind=None, **request):
        client = self.client(service, kind)
        self.until(client.service_is_ready)
        future = client.call_async(client.srv_type.Request(**request))
        self.until(future.done)
        return future.result()

    def close(self):
        self.executor.shutdown()
        self.node.destroy_node()


@pytest.fixture
def probe(ros_context):
    with contextlib.closing(Probe()) as probe:
        yield probe


@pytest.fixture(scope="module")
def module_probe(ros_context):
    with contextlib.closing(Probe()) as probe:
        yield probe


class Forked:
    """A node's process, as `subprocess.Popen` shows one. It is forked from one that has imported the nodes.

    Those imports take longer than most tests.
    """

    def __init__(self, command, log):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(list(NODE_MODULES.values()))
        names = {"command": command, "environment": dict(os.environ), "log": log}
        self._process = context.Process(target=exec, args=(FORKED_PROGRAM, names), daemon=True)
        self._process.start()
        self.terminate, self.kill = self._process.terminate, self._process.kill

    def poll(self):
        return self._process.exitcode

    def send_signal(self, number):
        with contextlib.suppress(ProcessLookupError):
            if self.poll() is None:
                os.kill(self._process.pid, number)

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("node", timeout)


class Nodes:
    def __init__(self, namespace, folder):
        self.namespace = namespace
        self.folder = folder
        self.processes = {}
        self.remappings = defaultdict(list)
        self._trace = folder / "trace.jsonl"
        self._trace.touch()
        self._rows = []
        self._offset = 0

    def configure(self, parameters=None, **options):
        # Unless a test asks for timeouts, a node that a busy machine holds up is waited for.
        options["params_file"] = str(self.folder / "parameters.yaml")
        (self.folder / "parameters.yaml").write_text(json.dumps({"peer_timeout": 600, **(parameters or {})}))
        self.descriptions = {node.name: node for node in describe_nodes(LaunchOptions(**options))}
        self.descriptions["simulation_node"].parameters["trace_file"] = str(self._trace)
        return self

    def start(self, *names, program=None, afresh=False, log=None):
        """With ``afresh`` or a ``program``, each has a new interpreter. Otherwise ``log`` takes stderr."""
        for name in names or self.descriptions:
            command = node_command(self.descriptions[name], self.namespace)
            for remapping in self.remappings[name]:
                command += ["-r", remapping]
            if program:
                command[1 : command.index("--ros-args")] = ["-c", program]
            self.processes[name] = subprocess.Popen(command) if afresh or program else Forked(command, log)

    def rows(self):
        with self._trace.open("rb") as stream:
            stream.seek(self._offset)
            for line in stream.read().split(b"\n")[:-1]:
                self._offset += len(line) + 1
                self._rows.append(from_json(TraceRow, line.decode(), "trace"))
        return self._rows

    def finished(self):
        return self.processes["simulation_node"].poll() is not None

    def close(self):
        for process in self.processes.values():
            process.terminate()
            process.send_signal(signal.SIGCONT)
        for process in self.processes.values():
            try:
                process.wait(5)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


@pytest.fixture
def nodes(probe, tmp_path):
    with contextlib.closing(Nodes(probe.namespace, tmp_path)) as nodes:
        yield nodes


@pytest.fixture(scope="module")
def module_nodes(module_probe, tmp_path_factory):
    """Makes sets of nodes that outlast a test, each in a namespace under the probe's."""
    with contextlib.ExitStack() as stack:
        yield lambda name: stack.enter_context(
            contextlib.closing(Nodes(f"{module_probe.namespace}/{name}", tmp_path_factory.mktemp(name)))
        )
