"""Gymnasium environments. `import windhover` registers them as windhover/Trade-v0 and windhover/Text-v0."""

from windhover.gym.text import TextEnv, TextVectorEnv
from windhover.gym.trade import TradeEnv, TradeVectorEnv

__all__ = ["TextEnv", "TextVectorEnv", "TradeEnv", "TradeVectorEnv"]
