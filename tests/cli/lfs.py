"""A Git LFS server that, like GitHub's for a private repository, wants a login."""

import base64
import json
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class _Lfs(SimpleHTTPRequestHandler):
    def do_POST(self):
        wanted = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["objects"]
        if self.headers.get("Authorization") != self.server.login:
            return self.send_error(401)
        for entry in wanted:
            path = f"{entry['oid'][:2]}/{entry['oid'][2:4]}/{entry['oid']}"
            entry["actions"] = {"download": {"href": f"{self.server.url}/{path}"}}
        self.send_response(200)
        self.send_header("Content-Type", "application/vnd.git-lfs+json")
        self.end_headers()
        return self.wfile.write(json.dumps({"objects": wanted}).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def serve_lfs(objects, login):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Lfs, directory=objects)) as server:
        server.login = f"Basic {base64.b64encode(login.encode()).decode()}"
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.url
        server.shutdown()
