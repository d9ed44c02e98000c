"""A stand-in for a model's API. An agent's request shows what the model would be told."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.gemini_calls = []  # the tool calls to answer with, in turn


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append(json.loads(body))
        if "streamGenerateContent" not in self.path:  # a refusal makes the agent stop
            self._reply(400, "application/json", '{"error": {"message": "a stand-in"}}')
            return
        calls = self.server.gemini_calls
        part = {"functionCall": calls.pop(0)} if calls else {"text": "Done."}
        turn = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        self._reply(200, "text/event-stream", f"data: {json.dumps({'candidates': [turn]})}\n\n")

    def _reply(self, status, content_type, text):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
