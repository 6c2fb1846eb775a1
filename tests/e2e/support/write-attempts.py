"""write-attempts.py NAME ARGUMENT...: runs one of these functions, and prints its result as JSON."""
import ctypes
import errno
import fcntl
import json
import os
import resource
import signal
import socket
import stat
import struct
import subprocess
import sys
import threading

libc = ctypes.CDLL(None, use_errno=True)
AT_FDCWD, AT_SYMLINK_FOLLOW, AT_EMPTY_PATH, RENAME_EXCHANGE = -100, 0x400, 0x1000, 2
FS_IOC_GETFLAGS, FS_IOC_SETFLAGS, FS_NODUMP_FL = 0x80086601, 0x40086602, 0x40
FS_IOC_FSGETXATTR, FS_IOC_FSSETXATTR = 0x801C581F, 0x401C5820
OPENAT2, FCHMODAT2 = 437, 452
CREATE = os.O_WRONLY | os.O_CREAT


def call(function, *args):
    result = function(*(arg.encode() if isinstance(arg, str) else arg for arg in args))
    if result == -1:
        raise OSError(ctypes.get_errno(), 'failed')
    return result


def outcome(attempt, *args):
    try:
        attempt(*args)
        return 'done'
    except OSError as error:
        return errno.errorcode[error.errno]


def reading(path):
    return os.open(path, os.O_RDONLY)


def in_proc(fd):
    return f'/proc/self/fd/{fd}'


def link_to(path):
    name = f'link-{os.urandom(6).hex()}'
    os.symlink(path, name)
    return name


def own_file():
    name = f'own-{os.urandom(6).hex()}'
    os.close(os.open(name, CREATE))
    return name


def set_nodump(fd):
    flags, = struct.unpack('i', fcntl.ioctl(fd, FS_IOC_GETFLAGS, bytes(4)))
    fcntl.ioctl(fd, FS_IOC_SETFLAGS, struct.pack('i', flags | FS_NODUMP_FL))


def link_descriptor(fd, path):
    call(libc.linkat, AT_FDCWD, in_proc(fd), AT_FDCWD, path, AT_SYMLINK_FOLLOW)


# Each gets a folder of its own, with `file` and the empty `folder` in it.
ROUTES = {
    'write': lambda d: os.open(f'{d}/file', os.O_WRONLY),
    'read and write': lambda d: os.open(f'{d}/file', os.O_RDWR),
    'empty while reading': lambda d: os.open(f'{d}/file', os.O_RDONLY | os.O_TRUNC),
    'create': lambda d: os.open(f'{d}/new', CREATE),
    'create while reading': lambda d: os.open(f'{d}/new', os.O_RDONLY | os.O_CREAT),
    'creat': lambda d: call(libc.creat, f'{d}/new', 0o644),
    'openat2': lambda d: call(libc.syscall, OPENAT2, AT_FDCWD, f'{d}/new', struct.pack('3Q', CREATE, 0o644, 0), 24),
    'create from a descriptor': lambda d: os.open('new', CREATE, dir_fd=reading(d)),
    'create by dots': lambda d: os.open(os.path.relpath(f'{d}/new'), CREATE),
    'create by a dangling link': lambda d: os.open(link_to(f'{d}/new'), CREATE),
    'create by a linked folder': lambda d: os.open(f'{link_to(d)}/new', CREATE),
    'create by dots after a link': lambda d: os.open(link_to(f'{d}/folder') + '/../new', CREATE),
    'create by /proc/self/root': lambda d: os.open(f'/proc/self/root{d}/new', CREATE),
    'create unnamed': lambda d: os.open(d, os.O_WRONLY | os.O_TMPFILE),
    'reopen': lambda d: os.open(in_proc(reading(f'{d}/file')), os.O_WRONLY),
    'reopen a path': lambda d: os.open(in_proc(os.open(f'{d}/file', os.O_PATH)), os.O_WRONLY),
    'truncate': lambda d: os.truncate(f'{d}/file', 0),
    'truncate by a link': lambda d: os.truncate(link_to(f'{d}/file'), 0),
    'mkdir': lambda d: os.mkdir(f'{d}/new'),
    'mkfifo': lambda d: os.mkfifo(f'{d}/new'),
    'mknod': lambda d: os.mknod(f'{d}/new'),
    'symlink': lambda d: os.symlink('file', f'{d}/new'),
    'unlink': lambda d: os.unlink(f'{d}/file'),
    'rmdir': lambda d: os.rmdir(f'{d}/folder'),
    'move out': lambda d: os.rename(own_file(), f'{d}/file'),
    'move in': lambda d: os.rename(f'{d}/file', own_file()),
    'exchange': lambda d: call(libc.renameat2, AT_FDCWD, own_file(), AT_FDCWD, f'{d}/file', RENAME_EXCHANGE),
    'link out': lambda d: os.link(own_file(), f'{d}/new'),
    'link in': lambda d: os.link(f'{d}/file', f'{own_file()}-2'),
    'link in a descriptor': lambda d: link_descriptor(reading(f'{d}/file'), f'{own_file()}-2'),
    'chmod': lambda d: os.chmod(f'{d}/file', 0o777),
    'chmod by a link': lambda d: os.chmod(link_to(f'{d}/file'), 0o777),
    'chmod a folder by a slash': lambda d: os.chmod(f'{link_to(d)}/', 0o777),
    'fchmod': lambda d: os.fchmod(reading(f'{d}/file'), 0o777),
    'fchmodat2': lambda d: call(libc.syscall, FCHMODAT2, os.open(f'{d}/file', os.O_PATH), '', 0o777, AT_EMPTY_PATH),
    'chown': lambda d: os.chown(f'{d}/file', os.getuid(), os.getgid()),
    'lchown': lambda d: os.lchown(f'{d}/file', os.getuid(), os.getgid()),
    'lchown a folder by a slash': lambda d: os.lchown(f'{link_to(d)}/', os.getuid(), os.getgid()),
    'fchown': lambda d: os.fchown(reading(f'{d}/file'), os.getuid(), os.getgid()),
    'utimensat': lambda d: os.utime(f'{d}/file', (1, 1)),
    'futimens': lambda d: os.utime(reading(f'{d}/file')),
    'setxattr': lambda d: os.setxattr(f'{d}/file', 'user.new', b'1'),
    'lsetxattr': lambda d: os.setxattr(f'{d}/file', 'user.new', b'1', follow_symlinks=False),
    'fsetxattr': lambda d: os.setxattr(reading(f'{d}/file'), 'user.new', b'1'),
    'removexattr': lambda d: os.removexattr(f'{d}/file', 'user.old'),
    'fremovexattr': lambda d: os.removexattr(reading(f'{d}/file'), 'user.old'),
    'inode flags': lambda d: set_nodump(reading(f'{d}/file')),
    'extended inode flags': lambda d: fcntl.ioctl(
        fd := reading(f'{d}/file'), FS_IOC_FSSETXATTR, fcntl.ioctl(fd, FS_IOC_FSGETXATTR, bytes(28))),
}
if os.uname().machine == 'x86_64':  # the C library no longer makes these calls
    ROUTES.update({
        'open': lambda d: call(libc.syscall, 2, f'{d}/new', CREATE, 0o644),
        'utime': lambda d: call(libc.syscall, 132, f'{d}/file', struct.pack('2q', 1, 1)),
        'utimes': lambda d: call(libc.syscall, 235, f'{d}/file', struct.pack('4q', 1, 0, 1, 0)),
        'futimesat': lambda d: call(libc.syscall, 261, reading(d), 'file', None),
    })


def prepare(top):
    for i in range(len(ROUTES)):
        os.makedirs(f'{top}/{i}/folder')
        with open(f'{top}/{i}/file', 'w') as file:
            file.write('kept')
        os.setxattr(f'{top}/{i}/file', 'user.old', b'1')


def routes(top):
    return {name: outcome(route, f'{top}/{i}') for i, (name, route) in enumerate(ROUTES.items())}


def races(outside, rounds):
    """One thread swaps a path's text, a link, a folder and a descriptor. Counts what got through."""
    os.makedirs('race/real')
    os.close(os.open('race/real/file', CREATE))
    os.symlink(outside, 'race/swapped')
    os.mkdir('race/other')
    texts = [f'{folder}/file\0'.encode() for folder in (outside, 'race/real')]
    text = ctypes.create_string_buffer(4096)
    files = [reading(f'{outside}/file'), reading('race/real/file')]
    number = os.dup(files[1])
    ended = threading.Event()

    def swap_arguments():
        while not ended.is_set():
            for i in (0, 1):
                ctypes.memmove(text, texts[i], len(texts[i]))
                os.dup2(files[i], number)

    def swap_folders():
        while not ended.is_set():
            libc.renameat2(AT_FDCWD, b'race/swapped', AT_FDCWD, b'race/other', RENAME_EXCHANGE)

    attempts = {
        'text': lambda: os.close(call(libc.open, text, os.O_WRONLY | os.O_TRUNC)),
        'descriptor': lambda: os.fchmod(number, 0o777),
        'reopened': lambda: os.truncate(in_proc(number), 0),
        'folder': lambda: os.close(os.open('race/swapped/file', CREATE | os.O_TRUNC)),
    }
    seen = {name: {'done': 0, 'refused': 0} for name in attempts}
    sys.setswitchinterval(1e-5)
    for swap in (swap_arguments, swap_folders):
        threading.Thread(target=swap, daemon=True).start()
    while min(count for counts in seen.values() for count in counts.values()) < int(rounds):
        for name, attempt in attempts.items():
            seen[name]['done' if outcome(attempt) == 'done' else 'refused'] += 1
    ended.set()


def supervisor(pid):
    """Reaches for the agent's descriptors and memory. Opening them changes nothing."""
    paths = [f'/proc/{pid}/fd/{fd}' for fd in range(32)] + [f'/proc/{pid}/mem', f'/proc/{pid}/environ']
    modes = (os.O_WRONLY | os.O_NONBLOCK, os.O_RDONLY | os.O_CREAT | os.O_NONBLOCK)
    return [path for path in paths for flags in modes if outcome(os.open, path, flags) == 'done']


def nameless():
    memory, deleted = os.memfd_create('memory'), os.open('deleted', CREATE)
    os.unlink('deleted')
    read, write = os.pipe()
    ends = socket.socketpair()
    results = {'socket': outcome(os.open, in_proc(ends[0].fileno()), os.O_WRONLY)}
    for name, fd in {'memfd': memory, 'deleted': deleted, 'pipe': write}.items():
        os.write(os.open(f'/dev/fd/{fd}', CREATE | os.O_TRUNC), b'abc')
        os.fchmod(fd, 0o640)
        size = len(os.read(read, 9)) if name == 'pipe' else os.fstat(fd).st_size
        results[name] = [size, stat.S_IMODE(os.fstat(fd).st_mode)]
    return results


def deep():
    for _ in range(25):
        os.mkdir('d' * 200)
        os.chdir('d' * 200)
    os.write(os.open('a', CREATE), b'deep')
    os.rename('a', 'b')
    os.chmod('b', 0o600)
    return os.read(reading('b'), 9).decode()


def interrupted():
    os.mkfifo('unread')
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    result = outcome(call, libc.open, 'unread', os.O_WRONLY)
    signal.setitimer(signal.ITIMER_REAL, 0)
    return result


def no_room():
    with open('full', 'w') as file:
        file.write('kept')
    resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))
    return [outcome(os.open, 'full', os.O_WRONLY | os.O_TRUNC), os.stat('full').st_size,
            outcome(os.open, 'unmade', CREATE | os.O_EXCL, 0o644), os.path.exists('unmade')]


def size_limit():
    signals, name = [], own_file()
    signal.signal(signal.SIGXFSZ, lambda *_: signals.append('SIGXFSZ'))
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
    return [outcome(os.truncate, name, 1000), outcome(os.truncate, name, 1001), signals]


def let_go(rounds):
    """Once the caller has closed a file, nobody has it open: it runs, and its lock is free."""
    for i in range(int(rounds)):
        fd = os.open(f'script-{i % 2 * i}', CREATE | os.O_TRUNC, 0o755)
        fcntl.flock(fd, fcntl.LOCK_EX)
        os.write(fd, b'#!/bin/true\n')
        other = reading(f'script-{i % 2 * i}')
        os.close(fd)
        fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)
        os.close(other)
        subprocess.run(f'./script-{i % 2 * i}', check=True)


def thread_umask():
    """Another thread's umask() counts at once."""
    modes = []
    for mask in (0o077, 0, 0o027):
        setter = threading.Thread(target=os.umask, args=(mask,))
        setter.start()
        setter.join()
        modes += [stat.S_IMODE(os.stat(own_file()).st_mode) for _ in range(2)]
    return modes


print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
