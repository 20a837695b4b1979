"""The environments whose observations are a language model's prompts, and whose actions are its replies."""

import os
from collections.abc import Sequence
from typing import Any, Literal, TypedDict

import numpy as np
from gymnasium import Space
from numpy.typing import NDArray

from windhover._commands import BadInput
from windhover._flags import Setting
from windhover.gym._base import Game, Reward, Single, Vector
from windhover.gym._episodes import Batch, Episodes
from windhover.store import Store


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


class _Unbounded(Space[Any]):
    """Gymnasium's own Text space needs a list of its characters."""

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class Chat(_Unbounded):
    """Lists of messages, as a chat template takes them."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, list) and all(isinstance(message, dict) and message.keys() == {"role", "content"} for message in x)

    def sample(self, mask: None = None, probability: None = None) -> list[Message]:
        return [{"role": "user", "content": str(self.np_random.integers(2**31))}]


class Reply(_Unbounded):
    """Any text. A sample is a pass."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    def sample(self, mask: None = None, probability: None = None) -> str:
        return f'{{"journal": "sample {self.np_random.integers(1000)}", "actions": []}}'


class Text(Game):
    """Holds the keywords of both environments. Any other is a flag of `agentworker step`."""

    def __init__(
        self,
        envs: int,
        *,
        tapes: Setting,
        store: Store | str | os.PathLike[str] | None = None,
        step: Setting = None,
        reward: Reward | None = None,
        render_mode: None = None,
        **flags: Setting,
    ) -> None:
        self.episodes = Episodes("agentworker", store, envs, {"tape": tapes, "wake_every": step, **flags})
        self.observation_space, self.action_space, self.reward = Chat(), Reply(), reward

    def encode(self, actions: Any, acting: NDArray[np.bool_]) -> Sequence[str]:
        if isinstance(actions, str) or len(actions) != len(acting):
            raise BadInput(f"give a list of {len(acting)} replies, one for each environment")
        replies = [reply if acts else "" for reply, acts in zip(actions, acting, strict=True)]
        if not all(isinstance(reply, str) for reply in replies):
            raise BadInput("an action is the model's reply, as text")
        return replies

    def observations(self, batch: Batch) -> list[list[Message]]:
        return [document["messages"] for document in batch.documents]

    def infos(self, batch: Batch) -> dict[str, NDArray[Any]]:
        texts = {key: np.array([document[key] for document in batch.documents], object) for key in ("key", "outcome", "reason")}
        return super().infos(batch) | texts


class TextEnv(Single):
    """windhover/Text-v0, which docs/gymnasium.md describes."""

    def __init__(self, **keywords: Any) -> None:
        super().__init__(Text(1, **keywords), keywords)


class TextVectorEnv(Vector):
    """Steps many episodes of windhover/Text-v0 in one call to one process."""

    def __init__(self, num_envs: int = 1, **keywords: Any) -> None:
        super().__init__(Text(num_envs, **keywords))
