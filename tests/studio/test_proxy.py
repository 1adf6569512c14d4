"""The studio behind a proxy. The one here does what jupyter-server-proxy does to a request."""

import contextlib
import http.server
import json
import threading

import pytest
from starlette.datastructures import MutableHeaders

from jaxgene import JaxgeneError
from jaxgene.studio.proxy import BehindProxy, public_address
from tests.support.browser import Studio, studio_of

HUB = {"Host": "hub.invalid", "Origin": "https://hub.invalid", "Sec-Fetch-Site": "same-origin"}


@contextlib.contextmanager
def proxy_to(studio, prefix):
    class Forward(http.server.BaseHTTPRequestHandler):
        def forward(self):
            length = int(self.headers.get("Content-Length", 0))
            body = self.rfile.read(length).decode() if self.command == "POST" else None
            headers = dict(self.headers) | {"X-Forwarded-Context": prefix}
            status, answer = studio.request(self.path.removeprefix(prefix), body, **headers)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(answer)

        do_GET = do_POST = forward

    with http.server.HTTPServer(("127.0.0.1", 0), Forward) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield Studio(studio.folder, f"http://127.0.0.1:{server.server_port}")
        server.shutdown()


def test_it_works_behind_jupyterhub_and_is_still_guarded(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTERHUB_SERVICE_PREFIX", "/user/ada/")
    with studio_of(tmp_path) as studio:
        prefix, token = f"/user/ada/proxy/{studio.port}", studio.query
        with proxy_to(studio, prefix) as hub:
            assert hub.request(f"{prefix}/?{token}", Host=HUB["Host"])[0] == 200
            status, answer = hub.request(f"{prefix}/api/catalogue?{token}", "{}", **HUB)
            assert status == 200 and "worm" in json.dumps(json.loads(answer))
            assert hub.request(f"{prefix}/api/runs?token=guess", "{}", **HUB)[0] == 403
            for other in ({"Origin": "https://other.invalid"}, {"Sec-Fetch-Site": "cross-site"}):
                assert hub.request(f"{prefix}/api/runs?{token}", "{}", **HUB | other)[0] == 403
        assert studio.request(f"/api/runs?{token}", "{}", **HUB)[0] == 403
        assert studio.request(f"/api/runs?{token}", "{}", Origin=studio.home)[0] == 200


@pytest.mark.parametrize(
    ("headers", "known"),
    [
        ({"host": "lab.invalid"}, True),
        ({"host": "localhost:1", "origin": "https://lab.invalid"}, True),
        ({"host": "other.invalid", "origin": "https://lab.invalid"}, False),
        ({"host": "other.invalid", "x-forwarded-prefix": "/p/1"}, False),
    ],
)
def test_another_proxy_is_known_by_the_address_that_was_given(headers, known):
    proxy = BehindProxy(None, public_address("https://lab.invalid/p/1", 1))
    assert bool(proxy._site(MutableHeaders(headers))) == known
    with pytest.raises(JaxgeneError, match="--proxy-url takes"):
        public_address("lab.invalid", 1)
