"""The audit: one pass over the stored log, which takes the crawler's word for nothing that can be worked out."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from politespiders.report.gaps import Audit
from politespiders.report.permission import Permission, PermissionAudit
from politespiders.report.robots_copies import RobotsCopies
from politespiders.report.run_terms import RunTerms
from politespiders.report.servers import ServerAudit, SharedServer
from politespiders.store import history
from politespiders.store.database import Database
from politespiders.store.history import PastRun


class Findings(NamedTuple):
    gaps: dict[str, Audit]  # by site
    permission: dict[str, Permission]
    servers: list[SharedServer]


def audit(db: Database, runs: Sequence[PastRun]) -> Findings:
    terms = defaultdict(RunTerms, {run.run: RunTerms.of(run) for run in runs})  # another may start meanwhile
    begun = db.now()
    permission = PermissionAudit(RobotsCopies(db))
    gaps: defaultdict[str, Audit] = defaultdict(Audit)
    servers = ServerAudit()
    for sent in history.sent(db):
        run = terms[sent.run]
        asked = 0.0
        if not run.is_running or sent.time < begun:  # else its robots.txt may be newer than those we have read
            asked = permission.check(sent, run)
        gaps[sent.site].add(sent, run, asked)
        servers.add(sent)
    for site in gaps.values():
        site.judge()
    return Findings(dict(gaps), dict(permission.sites), servers.shared(terms))
