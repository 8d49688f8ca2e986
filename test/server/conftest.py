"""One server for all of these tests, and two ways to talk to it: the official client, and bare sockets."""

import contextlib
import itertools
import multiprocessing
import os
import queue
import socket
import struct
import traceback

import msgpack
import pytest

HOST = "127.0.0.1"
WAIT = 30.0  # Seconds. Only a failure takes this long.
STEP = 0.05
ROAD = """<OpenDRIVE><header revMajor="1" revMinor="4">{reference}</header>
<road length="300" id="1" junction="-1">
<planView><geometry s="0" x="0" y="0" hdg="0" length="300"><line/></geometry></planView>
<lanes><laneSection s="0"><center><lane id="0" type="none"/></center>
<right><lane id="-1" type="driving"><width sOffset="0" a="{width}" b="0" c="0" d="0"/></lane></right>
</laneSection></lanes></road></OpenDRIVE>"""


@pytest.fixture(scope="session")
def road():
    """OpenDRIVE text for 300 m along +x, with one lane."""
    return lambda reference="", width=4: ROAD.format(
        reference=reference and f"<geoReference>{reference}</geoReference>", width=width
    )


@pytest.fixture(scope="session")
def server_folder(tmp_path_factory, road):
    """Holds the server's log, its map path, and a map beside that path."""
    folder = tmp_path_factory.mktemp("server")
    (folder / "maps").mkdir()
    (folder / "maps" / "Lane.xodr").write_text(road())
    (folder / "Outside.xodr").write_text(road())
    return folder


@pytest.fixture(scope="session")
def running_server(server_folder, repository):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(repository)
        from benchmarks.served import served

    environment = {name: value for name, value in os.environ.items() if name != "CARLA_ROOT"}
    environment.update(CARLA_SIM_MAP_PATH=str(server_folder / "maps"), PYTHONPATH=str(repository))
    with (
        (server_folder / "log").open("w") as log,
        served(stderr=log, env=environment, cwd=server_folder) as it,
    ):
        yield it


@pytest.fixture
def server_log(server_folder, running_server):
    """Gives what the server has logged since the test began."""
    start = (server_folder / "log").stat().st_size
    return lambda: (server_folder / "log").read_bytes()[start:].decode()


@pytest.fixture
def server(running_server, server_log):
    """In synchronous mode on an empty straight road."""
    with contextlib.closing(Bare(running_server.port)) as bare:
        bare.value("set_episode_settings", [True, False, [True, STEP], True, 0.01, 10, 0, False, 0, 0, True])
        assert bare.call("load_new_episode", "straight", False, 65535) == [None, [[False]]]
    yield running_server
    assert running_server.process.poll() is None
    assert "Traceback" not in server_log()


class Bare:
    """Speaks the protocol from its description, for what the official client cannot be made to do."""

    def __init__(self, port):
        self.socket = socket.create_connection((HOST, port), WAIT)
        self._sockets = [self.socket]
        self._replies, self._ids = msgpack.Unpacker(), itertools.count()

    def request(self, name, *arguments, awaited=True):
        return msgpack.packb([0, next(self._ids), name, [[not awaited], *arguments]])

    def reply(self):
        """The error and the result."""
        while (reply := next(self._replies, None)) is None:
            data = self.socket.recv(2**16)
            assert data, "the server closed the connection"
            self._replies.feed(data)
        return reply[2:]

    def call(self, name, *arguments):
        self.socket.sendall(self.request(name, *arguments))
        return self.reply()

    def value(self, name, *arguments):
        error, ((succeeded, value),) = self.call(name, *arguments)
        assert (error, succeeded) == (None, 1), value
        return value

    def spawn(self, type_id, x=20, z=2, **attributes):
        description = [0, type_id, [[name, 4, str(value)] for name, value in attributes.items()]]
        return self.value("spawn_actor", description, [[x, 2, z], [0, 0, 0]])

    def ask_for(self, token):
        self.value("get_sensor_token", struct.unpack_from("<I", token)[0])

    def connect(self, token):
        stream = socket.create_connection((HOST, struct.unpack_from("<H", token, 4)[0]), WAIT)
        self._sockets.append(stream)
        stream.sendall(token[:4])
        return stream

    @staticmethod
    def message(stream):
        def exactly(size):
            data = bytearray()
            while len(data) < size:
                data += (piece := stream.recv(size - len(data)))
                assert piece, "the server closed the stream"
            return data

        return exactly(*struct.unpack("<I", exactly(4)))

    def frame(self, stream):
        return struct.unpack_from("<Q", self.message(stream), 8)[0]

    def close(self):
        for each in self._sockets:
            each.close()


@pytest.fixture
def new_bare(server):
    with contextlib.ExitStack() as stack:
        yield lambda: stack.enter_context(contextlib.closing(Bare(server.port)))


@pytest.fixture
def bare(new_bare):
    return new_bare()


class Session:
    """The official client. It connects in the test's own process."""

    def __init__(self, port):
        self.port = port

    def connect(self):
        import carla

        client = carla.Client(HOST, self.port, 2)
        client.set_timeout(WAIT)
        return client

    def start(self):
        self.client = self.connect()
        self.world = self.client.get_world()
        self.sensors = []
        self.tick()

    def tick(self, count=1):
        return [self.world.tick(WAIT) for _ in range(count)][-1]

    def blueprint(self, type_id, **attributes):
        blueprint = self.world.get_blueprint_library().find(type_id)
        for name, value in attributes.items():
            blueprint.set_attribute(name, str(value))
        return blueprint

    def pose(self, ahead=0.0):
        """In a lane that runs along +x."""
        pose = next(point for point in self.world.get_map().get_spawn_points() if abs(point.rotation.yaw) < 1)
        pose.location.x += ahead
        return pose

    def car(self, ahead=0.0, type_id="vehicle.tesla.model3"):
        """On the ground, since it would fall from a spawn point."""
        pose = self.pose(ahead)
        pose.location.z = 0.0
        return self.world.spawn_actor(self.blueprint(type_id), pose)

    def sensor(self, name, parent=None, at=(0, 0, 2), **attributes):
        import carla

        blueprint = self.blueprint(f"sensor.{name}", **attributes)
        self.sensors.append(self.world.spawn_actor(blueprint, carla.Transform(carla.Location(*at)), parent))
        return self.sensors[-1]

    def listen(self, sensor):
        """Gives a function that waits for the next measurement."""
        measurements = queue.SimpleQueue()
        sensor.listen(measurements.put)
        return lambda: measurements.get(timeout=WAIT)


@pytest.fixture
def session(server):
    pytest.importorskip("carla")
    return Session(server.port)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """A test that takes `session` runs in a child process, because a bad packet crashes the client."""
    arguments = {name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames}
    if not isinstance(arguments.get("session"), Session):
        return None
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def child():
        try:
            arguments["session"].start()
            pyfuncitem.obj(**arguments)
            sender.send("")
        except BaseException:
            sender.send(traceback.format_exc())

    process = context.Process(target=child)
    process.start()
    sender.close()
    try:
        failure = receiver.recv() if receiver.poll(4 * WAIT) else "the client hung"
    except EOFError:
        process.join()
        failure = f"the client crashed with exit code {process.exitcode}"
    finally:
        process.kill()
        process.join()
        receiver.close()
    if failure:
        pytest.fail(failure, pytrace=False)
    return True
