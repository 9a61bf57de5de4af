"""Runs the vote by which a room's members replace its host."""

import asyncio
import secrets
import time
from dataclasses import dataclass

from vimp_tui.practice.lobby import background_tasks
from vimp_tui.practice.lobby.room import LobbyRoom, RoomMember

DURATION = 15
COOLDOWN = 120
HANDOFF_SECONDS = 0.5


@dataclass
class _OpenVote:
    """This is a vote on the host that has not been decided yet."""

    id: str
    answers: dict[str, str | None]  # by account
    timer: asyncio.TimerHandle


class HostVote:
    """This starts and counts one room's votes on its host. Each account has one vote."""

    def __init__(self, room: LobbyRoom) -> None:
        self.room = room
        self._vote: _OpenVote | None = None
        self._last_start = float("-inf")

    def start(self, member: RoomMember) -> None:
        room = self.room
        if refusal := self._refusal(member):
            member.send("error", re="host_vote_start", roomId=room.id, **refusal)
            return
        self._last_start = time.monotonic()
        voters = [other for other in room.members.values() if self._may_vote(other)]
        timer = asyncio.get_running_loop().call_later(DURATION, self.count, True)
        answers = {voter.account: None for voter in voters} | {member.account: "yes"}
        self._vote = _OpenVote(secrets.token_hex(8), answers, timer)
        terms = {
            "roomId": room.id,
            "voteId": self._vote.id,
            "endsAt": int((time.time() + DURATION) * 1000),
            "durationMs": DURATION * 1000,
            "eligibleCount": len(answers),
        }
        for voter in voters:
            if voter is not member:
                voter.send("host_vote", initiatorNick=member.nick, **terms)
        member.send("host_vote_started", **terms)
        self.count()

    def answer(self, member: RoomMember, vote_id: object, value: str) -> None:
        vote = self._vote
        if vote and vote.id == vote_id and member.account in vote.answers:
            vote.answers[member.account] = value
            member.send("host_vote_accepted", roomId=self.room.id, voteId=vote_id)
            self.count()

    def count(self, final: bool = False, cancel: bool = False) -> None:
        """Ends the vote as soon as its result is certain. Silence counts as no."""
        if not (vote := self._vote):
            return
        present = {member.account for member in self.room.members.values()}
        answers = [answer for account, answer in vote.answers.items() if account in present]
        yes, half = answers.count("yes"), len(answers) / 2
        cancelled = cancel or not answers
        passed = yes > half and not cancelled
        if not (passed or cancelled or final or yes + answers.count(None) <= half):
            return
        vote.timer.cancel()
        self._vote = None
        result = {"passed": passed, "yes": yes, "no": len(answers) - yes}
        result |= {"cancelled": True} if cancelled else {}
        self.room.broadcast(
            "host_vote_result", voteId=vote.id, eligibleCount=len(answers), **result
        )
        if passed:
            background_tasks.start(self.room.hand_over("vote", HANDOFF_SECONDS))

    def _may_vote(self, member: RoomMember) -> bool:
        return time.monotonic() - member.joined_at >= self.room.host.options.voter_age

    def _refusal(self, member: RoomMember) -> dict[str, str] | None:
        objections = {
            "migrating": self.room.status != "online",
            "tooNew": not self._may_vote(member),
            "active": self._vote is not None,
            "roomCooldown": time.monotonic() - self._last_start < COOLDOWN,
        }
        for reason, holds in objections.items():
            if holds:
                return {"code": "voteRejected", "reason": reason}
        return None if self.room.host.options.successor else {"code": "noSuccessor"}
