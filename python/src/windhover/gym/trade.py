"""The environments whose observations are numbers, and whose actions are target weights."""

import os
import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box
from numpy.typing import NDArray

from windhover import turn
from windhover._commands import BadInput
from windhover._flags import Setting
from windhover.frame import Frame
from windhover.gym._base import Game, Reward, Single, Vector
from windhover.gym._episodes import ACT, HEADER, WEIGHTS, Batch, Episodes
from windhover.store import Store

_LARGEST = np.finfo(np.float32).max
_REWARD_AND_EQUITY = struct.Struct("<dd")


class Trade(Game):
    """Holds the keywords of both environments. Any other is a flag of `driver step`."""

    def __init__(
        self,
        envs: int,
        *,
        tapes: Setting,
        store: Store | str | os.PathLike[str] | None = None,
        step: Setting = None,
        features: Sequence[str] | None = None,
        observe: Callable[[Frame], Any] | None = None,
        observation_space: Space[Any] | None = None,
        act: Callable[[Any, Frame], turn.Answer] | None = None,
        action_space: Space[Any] | None = None,
        reward: Reward | None = None,
        render_mode: None = None,
        **flags: Setting,
    ) -> None:
        if (observe is None) != (observation_space is None):
            raise BadInput("give observe and observation_space together")
        if act is not None and action_space is None:
            raise BadInput("act needs an action_space")
        self.observe, self.act, self.reward = observe, act, reward
        self.needs_frames = observe is not None or act is not None
        self._frames: list[Frame] = []
        if features is not None and len(features) == 0:
            features = ["none"]
        own: dict[str, Setting] = {"tape": tapes, "wake_every": step, "feature": features, "frames": self.needs_frames}
        self.episodes = Episodes("driver", store, envs, own | flags)
        numbers = Box(-_LARGEST, _LARGEST, (len(self.episodes.columns),), np.float32)
        weights = Box(-1.0 if self.episodes.margin else 0.0, 1.0, (len(self.episodes.symbols),), np.float32)
        self.observation_space = numbers if observation_space is None else observation_space
        self.action_space = weights if action_space is None else action_space

    def encode(self, actions: Any, acting: NDArray[np.bool_]) -> NDArray[np.float64] | Sequence[str]:
        if self.act is None:
            return self.weights(actions)
        if not self._frames:
            raise BadInput("no episode is under way; reset the environment")
        answers = [self.act(action, frame) if acts else None for action, frame, acts in zip(actions, self._frames, acting, strict=True)]
        return [turn.encode(turn.as_json(answer)).decode() for answer in answers]

    def weights(self, actions: Any) -> NDArray[np.float64]:
        weights = np.asarray(actions, "<f8")
        if weights.size != self.episodes.envs * len(self.episodes.symbols):
            raise BadInput(f"each action needs one weight for each of {self.episodes.symbols}, and the shape {weights.shape} does not fit")
        return weights

    def observations(self, batch: Batch) -> Sequence[Any] | NDArray[Any]:
        self._frames = [Frame.from_json(document) for document in batch.documents]
        return batch.numbers if self.observe is None else [self.observe(frame) for frame in self._frames]


class TradeEnv(Single):
    """windhover/Trade-v0, which docs/gymnasium.md describes."""

    def __init__(self, **keywords: Any) -> None:
        self._trade = Trade(1, **keywords)
        super().__init__(self._trade, keywords)
        self.symbols, self.columns = self._episodes.symbols, self._episodes.columns
        self._request = HEADER.pack(4 + 8 * len(self.symbols), WEIGHTS) + struct.pack("<i", ACT)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        trade = self._trade
        if trade.needs_frames:
            return super().step(action)
        # This is the same step without a Batch, whose arrays would take longer to make than the engine takes to step.
        reply = self._episodes.exchange(self._request + trade.weights(action).tobytes())
        reward, equity = _REWARD_AND_EQUITY.unpack_from(reply, HEADER.size)
        numbers = np.frombuffer(reply[HEADER.size + _REWARD_AND_EQUITY.size : -1], np.float32)
        if trade.reward is not None:
            reward = float(trade.rewards(reward, equity))
        return numbers, reward, reply[-1] == 1, False, {"equity": equity}


class TradeVectorEnv(Vector):
    """Steps many episodes of windhover/Trade-v0 in one call to one process."""

    def __init__(self, num_envs: int = 1, **keywords: Any) -> None:
        super().__init__(Trade(num_envs, **keywords))
        self.symbols, self.columns = self._episodes.symbols, self._episodes.columns
