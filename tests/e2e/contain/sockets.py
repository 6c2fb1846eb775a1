# Usage: sockets.py CASE. What programs do with sockets. sockets.test.js runs each case contained,
# and those that a plain kernel passes too also outside, which shows that they ask for no more.
import errno
import os
import select
import socket
import struct
import sys
import threading
import time
from socket import AF_INET, AF_INET6, AF_UNIX, IPPROTO_TCP, SOCK_DGRAM, SOL_SOCKET

LOOPBACK = '127.0.0.1'


def fails(code, call, *args):
    try:
        call(*args)
    except OSError as error:
        assert error.errno == code, f'{call.__name__}{args}: {error}'
    else:
        raise AssertionError(f'{call.__name__}{args} succeeded')


def listening(address=(LOOPBACK, 0), family=AF_INET, backlog=128):
    server = socket.socket(family)
    server.bind(address)
    server.listen(backlog)
    return server


def talks(server, client, address=None):
    """Connects, and sees that bytes pass and that the server hears of the client's end."""
    client.connect(address or server.getsockname())
    accepted, _ = server.accept()
    client.sendall(b'hi')
    client.close()
    assert accepted.makefile('rb').read() == b'hi'


def in_child(work):
    child = os.fork()
    if child == 0:
        work()
        os._exit(0)
    return lambda: os.waitpid(child, 0)[1] == 0 or sys.exit('the child failed')


def like_kernel_addresses():
    for bound, targets in [(LOOPBACK, [LOOPBACK, '0.0.0.0', '::ffff:127.0.0.1']), ('0.0.0.0', [LOOPBACK, '127.9.9.9']),
                           ('::1', ['::1', '::']), ('::', ['::1', LOOPBACK]), ('::ffff:127.0.0.1', [LOOPBACK])]:
        server = listening((bound, 0), AF_INET6 if ':' in bound else AF_INET)
        for target in targets:
            talks(server, socket.socket(AF_INET6 if ':' in target else AF_INET), (target, server.getsockname()[1]))
    unbound = socket.socket()
    unbound.listen()
    talks(unbound, socket.socket(), (LOOPBACK, unbound.getsockname()[1]))
    only_v6 = socket.create_server(('::', 0), family=AF_INET6)
    fails(errno.ECONNREFUSED, socket.socket().connect, (LOOPBACK, only_v6.getsockname()[1]))


def like_kernel_errors():
    server, client = socket.socket(), socket.socket()
    server.bind((LOOPBACK, 0))
    address = server.getsockname()
    fails(errno.EADDRINUSE, socket.socket().bind, address)
    fails(errno.EINVAL, server.bind, (LOOPBACK, 0))
    fails(errno.ECONNREFUSED, client.connect, address)
    server.listen()
    server.listen(5)
    client.connect(address)
    fails(errno.EISCONN, client.connect, address)
    fails(errno.EINVAL, client.listen)
    fails(errno.EISCONN, server.connect, address)
    fails(errno.ENOENT, socket.socket(AF_UNIX).connect, 'missing')
    fails(errno.ECONNREFUSED, socket.socket(AF_UNIX).connect, '\0missing')
    fails(errno.ECONNREFUSED, socket.socket(AF_UNIX).connect, '.')
    listening('left-over', AF_UNIX).close()
    fails(errno.ECONNREFUSED, socket.socket(AF_UNIX).connect, 'left-over')
    stream = listening('stream', AF_UNIX)
    fails(errno.EPROTOTYPE, socket.socket(AF_UNIX, socket.SOCK_SEQPACKET).connect, stream.getsockname())


def like_kernel_without_blocking():
    server, client, events = listening(), socket.socket(), select.epoll()
    client.setblocking(False)
    client.setsockopt(IPPROTO_TCP, socket.TCP_NODELAY, 1)
    client.bind((LOOPBACK, 0))
    source = client.getsockname()
    events.register(client, select.EPOLLIN)
    assert [client.connect_ex(server.getsockname()) for _ in range(3)] == [errno.EINPROGRESS, 0, errno.EISCONN]
    accepted, peer = server.accept()
    accepted.send(b'x')
    assert events.poll() == [(client.fileno(), select.EPOLLIN)]
    assert peer == source and client.getsockopt(IPPROTO_TCP, socket.TCP_NODELAY)
    assert not os.get_blocking(client.fileno()) and not client.get_inheritable()


def like_kernel_refused_socket_leaves_epoll():
    closed, client, events = socket.socket(), socket.socket(), select.epoll()
    closed.bind((LOOPBACK, 0))
    client.setblocking(False)
    events.register(client)
    client.connect_ex(closed.getsockname())
    client.close()
    assert events.poll(0) == []


def like_kernel_closing_frees_ports_and_names():
    for kind, address in [((), (LOOPBACK, 0)), ((AF_INET, SOCK_DGRAM), (LOOPBACK, 0)), ((AF_UNIX,), f'\0lock{os.getpid()}')]:
        for _ in range(20):
            with socket.socket(*kind) as holder:
                holder.bind(address)
                address = holder.getsockname()


def like_kernel_shared_sockets():
    server = listening()
    original = socket.socket()
    talks(server, socket.socket(fileno=[os.dup(original.fileno()), original.close()][0]))

    inherited = socket.socket()
    in_child(lambda: inherited.connect(server.getsockname()))()
    assert inherited.getpeername() == server.getsockname() and server.accept()

    def use_passed():
        listener, client = (socket.socket(fileno=fd) for fd in socket.recv_fds(theirs, 1, 2)[1])
        listener.listen()
        talks(listener, client)

    ours, theirs = socket.socketpair()
    wait = in_child(use_passed)
    with socket.socket() as listener, socket.socket() as client:
        listener.bind((LOOPBACK, 0))
        socket.send_fds(ours, [b'x'], [listener.fileno(), client.fileno()])
    wait()


def like_kernel_thousands_unconnected():
    server, early, moved, bound = listening(), socket.socket(), socket.socket(), socket.socket()
    early.setsockopt(SOL_SOCKET, socket.SO_RCVBUF, 12345)
    moved.setsockopt(IPPROTO_TCP, socket.TCP_NODELAY, 1)
    bound.bind((LOOPBACK, 0))
    source = bound.getsockname()
    moved, bound = moved.dup(), bound.dup()
    for _ in range(2500):
        socket.socket().close()
    for client in (early, moved, bound):
        client.connect(server.getsockname())
    assert early.getsockopt(SOL_SOCKET, socket.SO_RCVBUF) == 2 * 12345
    assert moved.getsockopt(IPPROTO_TCP, socket.TCP_NODELAY) and bound.getsockname() == source


def like_kernel_many_listeners():
    first = listening()
    for _ in range(1100):
        with socket.socket() as passing:
            passing.listen()
    talks(first, socket.socket())


def like_kernel_full_queue():
    """While one connection waits for room, the others' calls go on."""
    for family, address in [(AF_UNIX, 'busy'), (AF_INET, (LOOPBACK, 0))]:
        server, first, late = listening(address, family, 0), socket.socket(family), socket.socket(family)
        first.connect(server.getsockname())
        late.setsockopt(SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack('ll', 0, 20_000))
        fails(errno.EAGAIN if family == AF_UNIX else errno.EINPROGRESS, late.connect, server.getsockname())
        late.close()
        patient = socket.socket(family)
        waiting = threading.Thread(target=patient.connect_ex, args=[server.getsockname()], daemon=True)
        waiting.start()
        for _ in range(20):
            talks(listening(), socket.socket())
        assert waiting.is_alive()
        server.accept()
        waiting.join()
        assert patient.getpeername() == server.getsockname()


def like_kernel_unix_paths():
    os.makedirs('deep/' + 'er' * 60)
    os.symlink('deep/own', 'link')
    server = listening('deep/own', AF_UNIX)
    folder = os.open('deep', os.O_PATH)
    for path in ['deep/own', 'link', f'/proc/self/fd/{folder}/own', f'/dev/fd/{folder}/own']:
        talks(server, socket.socket(AF_UNIX), path)
    os.chdir('deep/' + 'er' * 60)
    talks(server, socket.socket(AF_UNIX), '../own')
    for name in [f'\0own\0{os.getpid()}', '', os.path.join(os.environ['TMPDIR'], f's{os.getpid()}')]:
        talks(listening(name, AF_UNIX), socket.socket(AF_UNIX))


def like_kernel_peer_credentials():
    server = listening(f'\0peer{os.getpid()}', AF_UNIX)
    user = os.getuid() or 4321

    def connect():
        os.setuid(user)
        client = socket.socket(AF_UNIX)
        client.connect(server.getsockname())
        assert peer_of(client)[0] == os.getppid()

    def peer_of(end):
        return struct.unpack('iII', end.getsockopt(SOL_SOCKET, socket.SO_PEERCRED, 12))

    in_child(connect)()
    assert peer_of(server.accept()[0])[1] == user


def like_kernel_datagram_pair():
    ours, theirs = socket.socketpair(AF_UNIX, SOCK_DGRAM)
    ours.send(b'one')
    ours.send(b'two')
    assert [theirs.recv(9), theirs.recv(9)] == [b'one', b'two'] and not ours.get_inheritable()


def like_kernel_asyncio():
    import asyncio

    async def echo(reader, writer):
        writer.write(await reader.readline())
        writer.close()

    async def ask(opening):
        reader, writer = await opening
        writer.write(b'hi\n')
        assert await reader.read() == b'hi\n'

    async def main():
        port = (await asyncio.start_server(echo, LOOPBACK, 0)).sockets[0].getsockname()[1]
        await asyncio.start_unix_server(echo, 'echo')
        await asyncio.gather(ask(asyncio.open_unix_connection('echo')),
                             *(ask(asyncio.open_connection('localhost', port)) for _ in range(50)))

    asyncio.run(main())


def like_kernel_forkserver():
    import multiprocessing
    import tempfile
    tempfile.tempdir = '/tmp'  # its socket's path must be short
    with multiprocessing.get_context('forkserver').Pool(1) as pool:
        assert pool.map(abs, [-1, -2]) == [1, 2]


def like_kernel_interfaces():
    assert (1, 'lo') in socket.if_nameindex() and socket.if_nametoindex('lo') == 1
    kernel = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE)
    kernel.bind((0, 0))
    kernel.connect((0, 0))


def like_kernel_routes():
    for port in (9, 53, 9):
        route = socket.socket(AF_INET, SOCK_DGRAM)
        route.connect(('198.51.100.2', port))
        assert route.getsockname()[0] == '198.51.100.1'
        route.connect((LOOPBACK, 9))
        assert route.getsockname()[1] != 0


def own_addresses():
    for bound, family in [('0.0.0.0', AF_INET), ('::', AF_INET6), ('198.51.100.1', AF_INET)]:
        server = listening((bound, 0), family)
        talks(server, socket.socket(), ('198.51.100.1', server.getsockname()[1]))


def dns():
    """As glibc and Go, c-ares, musl, and an event loop ask; and over TCP."""
    query = b'\x12\x34\x01\0\0\x01\0\0\0\0\0\0\x04name\x04test\0\0\x01\0\x01'

    def check(answer, source=None):
        assert answer[:2] == query[:2] and answer[-4] == 198 and answer[-3] in (18, 19), answer
        assert source is None or source[:2] == server, source

    for family, server in [(AF_INET, ('198.51.100.2', 53)), (AF_INET, ('127.0.0.53', 53)), (AF_INET6, ('::1', 53))]:
        connected = socket.socket(family, SOCK_DGRAM)
        connected.connect(server)
        os.write(connected.fileno(), query)
        check(os.read(connected.fileno(), 512))
        connected.send(query)
        check(*connected.recvfrom(512))

        loose, events = socket.socket(family, SOCK_DGRAM), select.epoll()
        events.register(loose, select.EPOLLIN)
        loose.sendto(query, server)
        assert events.poll()
        check(*loose.recvfrom(512))
        loose.sendmsg([query[:5], query[5:]], [], 0, server)
        answer, _, _, source = loose.recvmsg(512)
        check(answer, source)

        # No answer may go to a port that another socket shares.
        shared, other = socket.socket(family, SOCK_DGRAM), socket.socket(family, SOCK_DGRAM)
        for end in (shared, other):
            end.setsockopt(SOL_SOCKET, socket.SO_REUSEADDR, 1)
            end.bind(('', shared.getsockname()[1]))
        shared.sendto(query, server)
        check(*shared.recvfrom(512))
        fails(errno.EAGAIN, other.recv, 512, socket.MSG_DONTWAIT)

        stream = socket.create_connection(server)
        for piece in (b'\0', bytes([len(query)]) + query[:9], query[9:]):
            stream.send(piece)
        answers = stream.makefile('rb')
        check(answers.read(struct.unpack('>H', answers.read(2))[0]))


def junk_for_nscd():
    import random
    seeded = random.Random(1)
    for _ in range(200):
        with socket.socket(AF_UNIX) as client:
            client.connect('/var/run/nscd/socket')
            request = struct.pack('iii', 2, seeded.randrange(3), seeded.choice([-1, 0, 5, 256, 257])) + seeded.randbytes(300)
            client.send(request[:seeded.randrange(len(request))])
            client.shutdown(socket.SHUT_WR)
            assert client.recv(99)[4:8] in (b'', bytes(4))  # no user was found


def side_doors():
    for code, *kind in [(errno.EPERM, AF_INET, socket.SOCK_RAW, 1), (errno.EPERM, socket.AF_PACKET, socket.SOCK_RAW),
                        (errno.EACCES, AF_INET, SOCK_DGRAM, socket.IPPROTO_ICMP), (errno.EAFNOSUPPORT, socket.AF_VSOCK),
                        (errno.EPROTONOSUPPORT, AF_INET, socket.SOCK_STREAM, socket.IPPROTO_SCTP),
                        (errno.EPROTONOSUPPORT, AF_INET6, socket.SOCK_STREAM, 262),  # MPTCP
                        (errno.EPROTONOSUPPORT, AF_INET, SOCK_DGRAM, socket.IPPROTO_UDPLITE),
                        (errno.EPROTONOSUPPORT, socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_USERSOCK)]:
        fails(code, socket.socket, *kind)
    server, client = listening(), socket.socket()
    fails(errno.EOPNOTSUPP, client.sendto, b'x', socket.MSG_FASTOPEN, server.getsockname())
    fails(errno.EOPNOTSUPP, client.sendmsg, [b'x'], [], socket.MSG_FASTOPEN, server.getsockname())
    fails(errno.EOPNOTSUPP, client.setsockopt, IPPROTO_TCP, 30, 1)  # TCP_FASTOPEN_CONNECT
    fails(errno.EPERM, client.setsockopt, socket.IPPROTO_IP, socket.IP_OPTIONS, b'\x01\x83\x07\x04\x7f\0\0\x01')
    fails(errno.EPERM, client.setsockopt, SOL_SOCKET, socket.SO_BINDTODEVICE, b'')
    scoped = socket.socket(AF_INET6)
    fails(errno.EADDRNOTAVAIL, scoped.bind, ('fe80::1', 0, 0, 2))
    assert scoped.getsockopt(SOL_SOCKET, socket.SO_BINDTODEVICE, 16) == b'lo\0'

    import ctypes
    libc = ctypes.CDLL(None, use_errno=True)
    client.connect(server.getsockname())
    assert libc.connect(client.fileno(), bytes(16), 16) == -1 and client.getpeername()  # AF_UNSPEC
    for pointer, size, code in [(None, 16, errno.EFAULT), (bytes(16), 1, errno.EINVAL), (bytes(16), -1, errno.EINVAL)]:
        assert libc.connect(server.fileno(), pointer, size) == -1 and ctypes.get_errno() == code


def send_datagrams():
    """To HOST PORT or to a PATH, in every way. It prints how many of the calls succeeded."""
    family, to = (AF_INET, (sys.argv[2], int(sys.argv[3]))) if len(sys.argv) > 3 else (AF_UNIX, sys.argv[2])
    ways = [lambda end: end.sendto(b'leak', to), lambda end: end.sendmsg([b'leak'], [], socket.MSG_NOSIGNAL, to),
            lambda end: (end.connect(to), os.write(end.fileno(), b'leak'))]
    if family == AF_UNIX:
        ways.append(lambda end: (lambda pair: (pair[0].sendmsg([b'leak'], [], socket.MSG_NOSIGNAL, to),
                                               fails(errno.EAGAIN, pair[1].recv, 9, socket.MSG_DONTWAIT)))(
            socket.socketpair(AF_UNIX, SOCK_DGRAM)))
    sent = 0
    for way in ways:
        try:
            way(socket.socket(family, SOCK_DGRAM))
            sent += 1
        except (OSError, AssertionError):
            pass
    print(sent)


def hear_datagrams():
    server = socket.socket(AF_UNIX, SOCK_DGRAM)
    server.bind(sys.argv[2])
    print('ready', flush=True)
    while True:
        print(server.recv(99).decode(), flush=True)


def share_port():
    server = socket.create_server((LOOPBACK, int(sys.argv[2])), reuse_port=True)
    print('ready', flush=True)
    if len(sys.argv) > 3:
        socket.create_connection(server.getsockname()).recv(1)
    sys.stdin.read()


def lose_port():
    """Connections that wait in a full queue end with its listener, before the kernel tries them again."""
    server, first, eager, patient = listening(backlog=0), socket.socket(), socket.socket(), socket.socket()
    address = server.getsockname()
    first.connect(address)
    eager.setblocking(False)
    assert [eager.connect_ex(address), eager.connect_ex(address)] == [errno.EINPROGRESS, errno.EALREADY]
    fails(errno.EINVAL, eager.listen)

    def hand_over():
        while open('/proc/net/tcp').read().count(f':{address[1]:04X} 02 ') < 2:  # SYN_SENT
            time.sleep(0.001)
        server.close()
        print('left', address[1], flush=True)

    threading.Thread(target=hand_over).start()
    fails(errno.ECONNREFUSED, patient.connect, address)
    select.select([], [eager], [])
    fails(errno.ENOTCONN, eager.getpeername)


def many_lookups():
    """Prints how many were answered, of queries that each have their own socket."""
    query = b'\0\1\1\0\0\1\0\0\0\0\0\0\4many\4test\0\0\1\0\1'
    resolvers = [socket.socket(type=socket.SOCK_DGRAM) for _ in range(300)]
    for resolver in resolvers:
        resolver.connect((LOOPBACK, 53))
        resolver.send(query)
    print(sum(len(resolver.recv(512)) > len(query) for resolver in resolvers))


def outlive_agent():
    """Once the file `go` exists, it prints what it can still open. The port and the file are the person's."""
    early, server = socket.socket(), socket.socket()
    print('kept by', os.getppid(), flush=True)
    while not os.path.exists('go'):
        time.sleep(0.01)
    opened = []
    port, file = int(sys.argv[2]), sys.argv[3]
    for name, call in {
        'socket': socket.socket,
        'listen': server.listen,
        'connect': lambda: early.connect((LOOPBACK, port)),
        'read': lambda: os.open(file, os.O_RDONLY),
        'write': lambda: os.open(file, os.O_WRONLY),
        'create': lambda: os.open('.envrc', os.O_WRONLY | os.O_CREAT),
        'truncate': lambda: os.truncate(file, 0),
        'chmod': lambda: os.chmod(file, 0o666),
        'rename': lambda: os.rename(file, 'taken'),
        'remove': lambda: os.remove(file),
    }.items():
        try:
            call()
            opened.append(name)
        except OSError:
            pass
    print('opened:', opened, flush=True)


if __name__ == '__main__':
    names = [name for name in globals() if name.startswith(sys.argv[1])]
    assert names
    for name in names:
        globals()[name]()
