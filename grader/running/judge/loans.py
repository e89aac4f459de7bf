"""Copies of the student's lists, arrays and so on that a test looked up, and may change.

`stack.items.append(1)` changes a copy, so the change is carried back before the next request.
"""

import sys
from dataclasses import dataclass
from itertools import count
from typing import Any

from grader.running.boundary.codec import Encoder
from grader.running.boundary.kinds import is_mutable_data, refill
from grader.running.boundary.peer import Peer


@dataclass
class _Loan:
    copy: Any
    content: Any


class Loans:
    def __init__(self, peer: Peer) -> None:
        self._peer = peer
        self._loans: dict[int, _Loan] = {}

    def borrow(self, operation: str, *args: Any) -> Any:
        free = next(slot for slot in count() if slot not in self._loans)
        reply = self._peer.request("lend", free, operation, *args)
        with self._peer.decoding():
            value, slot = reply
            if slot is None or not is_mutable_data(value):
                return value
            if loan := self._loans.get(slot):
                refill(loan.copy, value)
                value = loan.copy
            self._loans[slot] = _Loan(value, self._content(value))
        return value

    def carry_back(self) -> None:
        for slot, loan in list(self._loans.items()):
            if (content := self._content(loan.copy)) != loan.content:
                loan.content = content
                self._peer.request("refill", slot, loan.copy)
            if sys.getrefcount(loan.copy) <= _ONLY_THE_LOAN:
                del self._loans[slot]

    def end(self) -> None:
        self._loans.clear()

    def _content(self, value: Any) -> Any:
        encoder = Encoder(id)
        # As text, because a NaN does not equal itself.
        return repr(encoder.encode(value)), encoder.chunks


def _count_references(loan: _Loan) -> int:
    return sys.getrefcount(loan.copy)


_ONLY_THE_LOAN = _count_references(_Loan([], None))
