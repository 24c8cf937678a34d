"""Workers on a Ray cluster."""

from concurrent.futures import Future
from typing import Any

from card_envs import CardEnvsError


class RayTeam:
    def __init__(self, parcel: bytes, address: str, limit: int | None) -> None:
        raise CardEnvsError("Ray is not supported yet")

    def size(self) -> int:
        raise NotImplementedError

    def submit(self, chunk: Any) -> Future[Any]:
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError
