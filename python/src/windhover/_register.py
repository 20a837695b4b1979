"""Tells Gymnasium of the environments, if it is installed."""

import importlib.util


def register() -> None:
    if importlib.util.find_spec("gymnasium") is None:
        return
    import gymnasium

    for name in ("Trade", "Text"):
        # The command checks each action and the order of the calls, so Gymnasium's wrappers would only slow the steps.
        gymnasium.register(
            f"windhover/{name}-v0",
            entry_point=f"windhover.gym:{name}Env",
            vector_entry_point=f"windhover.gym:{name}VectorEnv",
            order_enforce=False,
            disable_env_checker=True,
        )
