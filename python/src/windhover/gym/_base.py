"""What all the environments share. A `Game` says what their observations and actions are."""

import abc
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium.utils import EzPickle
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array, iterate
from numpy.typing import NDArray

from windhover._commands import BadInput
from windhover._flags import Setting
from windhover.gym._episodes import ACT, WAIT, Batch, Episodes
from windhover.results import Run

Reward: TypeAlias = Callable[[Any, Any], Any]
"""Makes a reward of the equity before a step and after it. In a vector both are arrays."""


class Game(abc.ABC):
    episodes: Episodes
    observation_space: gymnasium.Space[Any]
    action_space: gymnasium.Space[Any]
    reward: Reward | None

    @abc.abstractmethod
    def encode(self, actions: Any, acting: NDArray[np.bool_]) -> NDArray[np.float64] | Sequence[str]:
        """Takes one action for each environment. That of one which is not acting is ignored."""

    @abc.abstractmethod
    def observations(self, batch: Batch) -> Sequence[Any] | NDArray[Any]:
        """Returns one for each environment."""

    def infos(self, batch: Batch) -> dict[str, NDArray[Any]]:
        return {"equity": batch.equity}

    def rewards(self, rewards: Any, equity: Any) -> Any:
        return rewards if self.reward is None else self.reward(equity - rewards, equity)


def _start_of(options: Mapping[str, Any] | None, *others: str) -> Setting:
    if unknown := set(options or ()) - {"start", *others}:
        raise BadInput(f"reset has no option {min(unknown)!r}; give 'start' with a date")
    return (options or {}).get("start")


class Single(gymnasium.Env[Any, Any], EzPickle):
    """A copy, or an unpickled one, is a new environment of the same keywords, with no episode under way."""

    def __init__(self, game: Game, keywords: Mapping[str, Any]) -> None:
        EzPickle.__init__(self, **keywords)
        self._game, self._episodes = game, game.episodes
        self.observation_space, self.action_space = game.observation_space, game.action_space
        self.starts = game.episodes.starts
        """The dates on which an episode can start."""

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Starts an episode on the date `options["start"]`, or else on one that the seed chooses."""
        super().reset(seed=seed)
        self._episodes.revive()
        start = self._episodes.choose(self.np_random, 1, _start_of(options))
        batch = self._episodes.step(start)
        return self._game.observations(batch)[0], self._info(batch) | {"start": self.starts[start[0]]}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        batch = self._episodes.step(np.array([ACT], np.int32), self._game.encode([action], np.ones(1, np.bool_)))
        reward = self._game.rewards(batch.rewards.item(), batch.equity.item())
        return self._game.observations(batch)[0], float(reward), batch.ended.item(), False, self._info(batch)

    def _info(self, batch: Batch) -> dict[str, Any]:
        return {key: values.item() for key, values in self._game.infos(batch).items()}

    def keep(self, name: str | None = None) -> Run:
        """Stores the last episode that ran to its end as an ordinary run."""
        return self._episodes.keep(0, name)

    def close(self) -> None:
        self._episodes.close()


class Vector(gymnasium.vector.VectorEnv[Any, Any, Any]):
    def __init__(self, game: Game) -> None:
        self._game, self._episodes = game, game.episodes
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.num_envs, self.starts = game.episodes.envs, game.episodes.starts
        self.single_observation_space, self.single_action_space = game.observation_space, game.action_space
        self.observation_space = batch_space(game.observation_space, self.num_envs)
        self.action_space = batch_space(game.action_space, self.num_envs)
        self._ended = np.zeros(self.num_envs, np.bool_)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """`options["start"]` is one date for all or one for each, and `options["reset_mask"]` resets only some."""
        super().reset(seed=seed)
        self._episodes.revive()
        starts = self._episodes.choose(self.np_random, self.num_envs, _start_of(options, "reset_mask"))
        mask = np.broadcast_to((options or {}).get("reset_mask", True), self.num_envs)
        commands = np.where(mask, starts, np.int32(WAIT))
        batch = self._episodes.step(commands)
        self._ended = batch.ended.copy()
        return self._observations(batch), self._infos(batch) | self._started(commands)

    def step(self, actions: Any) -> tuple[Any, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        commands, restarting = np.full(self.num_envs, ACT, np.int32), self._ended
        if count := np.count_nonzero(restarting):
            commands[restarting] = self._episodes.choose(self.np_random, int(count))
        batch = self._episodes.step(commands, self._game.encode(self._each(actions), ~restarting))
        self._ended, rewards = batch.ended.copy(), self._game.rewards(batch.rewards, batch.equity)
        infos = self._infos(batch)
        if count:
            rewards, infos = np.where(restarting, 0.0, rewards), infos | self._started(commands)
        return self._observations(batch), rewards, batch.ended, np.zeros(self.num_envs, np.bool_), infos

    def _each(self, actions: Any) -> Any:
        return actions if isinstance(actions, np.ndarray | str) else list(iterate(self.action_space, actions))

    def _observations(self, batch: Batch) -> Any:
        observations, space = self._game.observations(batch), self.single_observation_space
        if isinstance(observations, np.ndarray):
            return observations
        empty: Any = create_empty_array(space, self.num_envs)
        return concatenate(space, observations, empty)

    def _infos(self, batch: Batch) -> dict[str, Any]:
        infos = self._game.infos(batch)
        return infos | {"_" + key: np.ones(self.num_envs, np.bool_) for key in infos}

    def _started(self, commands: NDArray[np.int32]) -> dict[str, Any]:
        return {"start": np.array([self.starts[day] if day >= 0 else None for day in commands], object), "_start": commands >= 0}

    def keep(self, env: int, name: str | None = None) -> Run:
        """Stores the last episode that one of the environments ran to its end, as an ordinary run."""
        return self._episodes.keep(env, name)

    def close_extras(self, **kwargs: Any) -> None:
        self._episodes.close()
