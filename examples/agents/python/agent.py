"""Buys 100 shares below VWAP and sells them above it, or half an hour before the close."""

import json
import sys


def decide(frame: dict) -> dict:
    market, kernel = frame["markets"][0], frame["kernel"]
    symbol, spot, vwap = market["symbol"], market["levels"]["spot"], market["levels"]["vwap"]
    if spot is None or vwap is None:  # A briefing has no prices yet.
        return {"actions": []}
    cheap = float(spot) < float(vwap) and frame["deadline"]["minutesToClose"] > 30
    if cheap and not kernel["positions"] and not kernel["resting"]:
        order = {"side": "buy", "instrument": symbol, "qty": 100, "price": "market"}
        return {"journal": f"{spot} is below VWAP", "actions": [{"kind": "placeOrder", "order": order}]}
    if kernel["positions"] and not cheap:
        return {"journal": f"out at {spot}", "actions": [{"kind": "flatten", "instrument": symbol}]}
    return {"actions": []}


for line in sys.stdin:
    request = json.loads(line)
    turn = {"journal": "done"} if request["op"] == "close" else decide(request["frame"])
    print(json.dumps(turn), flush=True)
