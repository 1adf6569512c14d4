"""A real studio, in a process of its own."""

import contextlib
import http.client
import json
import signal
import subprocess
from urllib.parse import urlsplit

from tests.support import command


class Studio:
    def __init__(self, folder, address):
        self.folder, self.address, parts = folder, address, urlsplit(address)
        self.home, self.port, self.query = f"http://{parts.netloc}", parts.port, parts.query

    def request(self, path, body=None, **headers):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as link:
            link.request("GET" if body is None else "POST", path, body, headers)
            response = link.getresponse()
            return response.status, response.read()

    def ask(self, route, **values):
        return json.loads(self.request(f"/api/{route}?{self.query}", json.dumps(values))[1])


@contextlib.contextmanager
def studio_of(folder, port=0):
    words = command("jaxgene", "studio", folder, "--port", port, "--no-browser")
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = next(line.strip() for line in process.stdout if "token=" in line)
            yield Studio(folder, address)
        finally:
            process.send_signal(signal.SIGINT)
