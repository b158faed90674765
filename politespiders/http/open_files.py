"""How many connections fit under the process's limit on open files, which is 256 on macOS."""

import sys
from contextlib import suppress

from scrapy.settings import BaseSettings

from politespiders import _compat

_USUAL_CONNECTIONS = 512
_OTHER_FILES = 64  # databases, locks, copies, pipes and modules
_ASKED_FOR = 8192  # JOBDIR keeps a file open for each site. macOS grants no more than 10,240


def connection_limit(settings: BaseSettings, concurrency: int) -> int:
    """Idle connections included; 0 is no limit."""
    room = _room_for_connections()
    if settings["CONCURRENT_CONNECTIONS_PER_HANDLER"] is not None:
        return _compat.connection_limit(settings)
    return min(room, max(_USUAL_CONNECTIONS, 2 * concurrency))


def _room_for_connections() -> int:
    """Each may be writing a file of its own. The limit is first raised, as far as the system lets us."""
    if sys.platform == "win32":
        return _compat.connection_limit(BaseSettings())
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return sys.maxsize
    wanted = _ASKED_FOR
    if hard != resource.RLIM_INFINITY:
        wanted = min(hard, wanted)
    if soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            soft = wanted
    return max((soft - _OTHER_FILES) // 2, 1)
