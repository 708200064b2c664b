"""The connection to a sender, made again whenever it breaks."""

import struct
import time
from collections.abc import Callable, Generator

import zmq
from zmq.utils.monitor import recv_monitor_message

from paralimr.errors import ParalimrError

SOCKET_FOR_SINK = {"pub": zmq.SUB, "push": zmq.PULL, "rep": zmq.REQ}
MAX_FRAME_BYTES = 8 << 20
MAX_QUEUED_FRAMES = 64
REQUEST = struct.pack("=I", 1 << 16)
"""A REP sink is asked for this many samples at a time."""
RETRY_SECONDS, CONNECT_SECONDS = 0.1, 3.0
POLL_MILLISECONDS = 200
"""On Windows, Ctrl-C is noticed only between waits."""
_ENDINGS = zmq.EVENT_DISCONNECTED | zmq.EVENT_CLOSED


def frames_from(
    context: zmq.Context, address: str, sink: str, log: Callable[[str], None]
) -> Generator[bytes | None, None, None]:
    """Each frame, for ever, and None after the last of each connection."""
    complaint = ""
    while True:
        # ZeroMQ's own reconnection would not show where one sender's frames end.
        with _socket(context, address, sink) as socket, socket.get_monitor_socket() as monitor:
            _connect(socket, address)
            problem = yield from _one_connection(socket, monitor, address, log)
            socket.disable_monitor()
        if problem is None:
            yield None
        elif problem != complaint:
            log(f"{address} {problem.format(sink=sink.upper())}")
        complaint = problem or ""
        time.sleep(RETRY_SECONDS)


def _socket(context: zmq.Context, address: str, sink: str) -> zmq.Socket:
    socket = context.socket(SOCKET_FOR_SINK[sink])
    socket.maxmsgsize, socket.rcvhwm = MAX_FRAME_BYTES, MAX_QUEUED_FRAMES
    socket.linger, socket.reconnect_ivl, socket.ipv6 = 0, -1, "[" in address
    # A sender that loses power closes nothing.
    socket.tcp_keepalive, socket.tcp_keepalive_cnt = 1, 3
    socket.tcp_keepalive_idle = socket.tcp_keepalive_intvl = 3
    if sink == "pub":
        socket.subscribe(b"")
    return socket


def _connect(socket: zmq.Socket, address: str) -> None:
    try:
        socket.connect(address)
    except zmq.ZMQError as error:
        raise ParalimrError(f"cannot connect to {address}: {error.strerror}") from None


def _one_connection(
    socket: zmq.Socket, monitor: zmq.Socket, address: str, log: Callable[[str], None]
) -> Generator[bytes, None, str | None]:
    """Yield its frames. Return why there was no connection, if there was none."""
    problem = "does not answer yet; waiting"
    while monitor.poll(int(1000 * CONNECT_SECONDS)):
        event = recv_monitor_message(monitor)["event"]
        if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
            break
        if event == zmq.EVENT_CONNECTED:
            problem = "answers, but not as a ZMQ {sink} Sink; choose its kind with --sink"
        if event & _ENDINGS:
            return problem
    else:
        return problem
    log(f"connected to {address}")
    poller, is_open, may_ask = zmq.Poller(), True, socket.type == zmq.REQ
    for each in (socket, monitor):
        poller.register(each, zmq.POLLIN)
    while True:
        if may_ask and is_open and socket.poll(0, zmq.POLLOUT):
            socket.send(REQUEST)
        ready = dict(poller.poll(POLL_MILLISECONDS if is_open else 0))
        if socket in ready:
            yield socket.recv_multipart()[-1]  # the first part may be a key
        elif not is_open:
            return None
        if monitor in ready and recv_monitor_message(monitor)["event"] & _ENDINGS:
            is_open = False
