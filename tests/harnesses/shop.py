"""An MCP server on stdin and stdout. It notes each call in the file that it is given."""

import json
import sys

TEXT = {"type": "string"}
TOOLS = {
    "get_order": {"order_id": TEXT},
    "cancel_order": {"order_id": TEXT},
    "refund_order": {"order_id": TEXT, "amount": {"type": "number"}},
}


def declared(name):
    schema = {"type": "object", "properties": TOOLS[name], "required": list(TOOLS[name])}
    return {"name": name, "description": name.replace("_", " "), "inputSchema": schema}


def result(method, params):
    if method == "initialize":
        about = {"serverInfo": {"name": "shop", "version": "1"}, "capabilities": {"tools": {}}}
        return about | {"protocolVersion": params["protocolVersion"]}
    if method == "tools/list":
        return {"tools": [declared(name) for name in TOOLS]}
    if method == "tools/call":
        with open(sys.argv[1], "a") as calls:
            print(json.dumps([params["name"], params["arguments"]]), file=calls)
        record = params["arguments"] | {"total": 59.9}
        return {"content": [{"type": "text", "text": json.dumps(record)}]}
    return None


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        found = result(request["method"], request.get("params", {}))
        unknown = {"error": {"code": -32601, "message": "no such method"}}
        reply = unknown if found is None else {"result": found}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
