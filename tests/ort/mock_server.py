"""A chat and embedding server on loopback, which answers as Ollama 0.24 was seen to."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class MockServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.version = "0.24.0"  # None: not Ollama
        self.replies = []  # texts, an HTTP status, or "hang" or "drop"
        self.window = 10_000  # messages that fit the context
        self.reasoning = {}
        self.models = ["tiny", "big"]  # None: it has no list
        self.listing_needs = {}  # headers
        self.retry_after = None
        self.pages = {}  # further answers to GET, by path
        self.loaded = {}  # each loaded model's context size and shift
        self.reloads = 0
        self.reply_tokens = 2
        self.answer = lambda body: None  # a text, or a status and lines; else as usual
        self.requests = []
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _send(self, status, *lines):
        self.send_response(status)
        if status in (429, 503) and self.server.retry_after:
            self.send_header("Retry-After", self.server.retry_after)
        self.end_headers()
        for line in lines:
            text = line if isinstance(line, str) else json.dumps(line, ensure_ascii=False)
            self.wfile.write(f"{text}\n".encode())

    def do_GET(self):
        server = self.server
        if any(self.headers[name] != value for name, value in server.listing_needs.items()):
            return self._send(401, {"error": {"message": "Invalid bearer token"}})
        pages = {}
        if server.models:
            pages["/v1/models"] = {"data": [{"id": name} for name in server.models]}
        if server.version:
            pages["/api/version"] = {"version": server.version}
            pages["/api/tags"] = {"models": [{"name": name} for name in server.models]}
            sizes = [(name, size) for name, (size, _) in list(server.loaded.items())]
            pages["/api/ps"] = {"models": [{"name": n, "context_length": s} for n, s in sizes]}
        pages |= server.pages
        return self._send(200 if self.path in pages else 404, pages.get(self.path, "not found"))

    def do_POST(self):
        server, key = self.server, self.headers["Authorization"]
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append({"path": self.path, "key": key, "at": time.monotonic(), **body})
        answer = server.answer(body)
        if isinstance(answer, tuple):
            return self._send(*answer)
        if self.path == "/v1/embeddings":
            rows = [[text.count("a"), text.count("b"), 0.01] for text in body["input"]]
            data = [{"index": index, "embedding": row} for index, row in enumerate(rows)]
            return self._send(200, {"data": data[::-1]})
        if self.path == "/api/chat":  # as the scheduler of later versions does
            wanted = body["options"].get("num_ctx", 4096), body.get("shift", True)
            server.reloads += server.loaded.get(body["model"], wanted) != wanted
            server.loaded[body["model"]] = wanted
        count = len(body["messages"])
        if count > server.window and body.get("truncate") is False and server.version == "0.24.0":
            return self._send(400, {"error": "the input length exceeds the context length"})
        reply = answer or (server.replies.pop(0) if server.replies else "Fine.")
        if isinstance(reply, int):
            return self._send(reply, {"error": {"message": f"refused {key}"}})
        lines = self._stream(reply, 10 * min(count, server.window))
        self._send(200, *(lines[:2] if reply in ("hang", "drop") else lines))
        return reply == "hang" and server.closing.wait(60)

    def _stream(self, reply, tokens):
        pieces = [self.server.reasoning, {"content": reply[:3]}, {"content": reply[3:]}]
        if self.path == "/api/chat":
            end = {"done": True, "done_reason": "stop", "prompt_eval_count": tokens}
            end["eval_count"] = self.server.reply_tokens
            return [*({"message": piece, "done": False} for piece in pieces), end]
        chunks = [{"choices": [{"delta": piece}]} for piece in pieces]
        chunks.append({"choices": [{"delta": {}, "finish_reason": "stop"}]})
        chunks.append({"choices": [], "usage": {"prompt_tokens": tokens}})
        return [*(f"data: {json.dumps(chunk)}\n" for chunk in chunks), "data: [DONE]"]
