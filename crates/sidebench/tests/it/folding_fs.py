"""Mounts a folder so that its names answer to any letter case and normal form, as on macOS.

Usage: folding_fs.py FOLDER MOUNT_POINT. A write to the folder itself stands for one by another machine.
"""

import os
import sys
import unicodedata

from fusepy import FUSE, Operations

FIELDS = ("st_mode", "st_nlink", "st_size", "st_uid", "st_gid", "st_ino")


def folded(name):
    return unicodedata.normalize("NFD", name).casefold()


def real(path):
    found = sys.argv[1]
    for part in filter(None, path.split("/")):
        names = os.listdir(found) if os.path.isdir(found) else []
        found = os.path.join(found, next((name for name in names if folded(name) == folded(part)), part))
    return found


def on_real_path(call):
    return staticmethod(lambda path, *rest: call(real(path), *rest))


class Folding(Operations):
    use_ns = True
    chmod, chown, mkdir, rmdir = map(on_real_path, (os.chmod, os.chown, os.mkdir, os.rmdir))
    open, readlink, unlink = map(on_real_path, (os.open, os.readlink, os.unlink))

    def getattr(self, path, handle=None):
        found = os.lstat(real(path))
        times = {f"st_{kind}time": getattr(found, f"st_{kind}time_ns") for kind in "acm"}
        return {field: getattr(found, field) for field in FIELDS} | times

    def readdir(self, path, handle):
        return [".", "..", *os.listdir(real(path))]

    def create(self, path, mode):
        return os.open(real(path), os.O_RDWR | os.O_CREAT, mode)

    def read(self, path, size, offset, handle):
        return os.pread(handle, size, offset)

    def write(self, path, data, offset, handle):
        return os.pwrite(handle, data, offset)

    def truncate(self, path, length, handle=None):
        os.truncate(real(path), length)

    def release(self, path, handle):
        os.close(handle)

    def rename(self, old, new):
        source, target = real(old), real(new)
        os.rename(source, os.path.join(os.path.dirname(target), os.path.basename(new)) if source == target else target)


FUSE(Folding(), sys.argv[2], foreground=True, nothreads=True, use_ino=True, entry_timeout=0, attr_timeout=0)
