"""An agent behind HTTP. It hands the engine a standing plan at the open, and then watches.

python3 server.py 8080
driver run --tape T --agent http://127.0.0.1:8080 --model breakout --model-version 1 --label breakout
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PLAN = """PLAN breakout budget 1R ttl 15:30
  USING exec {symbol}
  WHEN spot > hod AND time >= 09:35
  DO buy 100 shares @ market
  TP +0.3%
  EXIT spot < basis - 0.3% OR T-10
"""


def decide(request: dict) -> dict:
    frame = request["frame"]
    if request["op"] == "open":
        document = PLAN.format(symbol=frame["markets"][0]["symbol"])
        return {"journal": "buy the first new high", "actions": [{"kind": "supersede", "document": document}]}
    return {"journal": "net so far: " + frame["kernel"]["budget"]["dayNet"], "actions": []}


class Agent(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps(decide(request)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if len(sys.argv) > 1 else 8080), Agent)
print(f"listening on http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
