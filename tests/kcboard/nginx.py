"""A real nginx on loopback, with deploy/nginx.conf."""

import re
import ssl
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

from tests.processes import PATIENCE_SECONDS, free_ports, kill_families, wait_for

PROJECT = Path(__file__).parents[2]
HOST = "kcboard.example.edu"


@contextmanager
def behind_nginx(nginx, web_port, folder):
    """A client that reaches the stack through deploy/nginx.conf, on a certificate made for the test."""
    (port, plain_port), files = free_ports(2), ["-keyout", "privkey.pem", "-out", "fullchain.pem"]
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, *files]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    ports = {"8000": str(web_port), "443": f"127.0.0.1:{port}", "80": f"127.0.0.1:{plain_port}"}
    site = (PROJECT / "deploy/nginx.conf").read_text()
    site = re.sub(r"\b(8000|443|80)\b", lambda found: ports[found[0]], site)
    site = site.replace("/etc/ssl/kcboard", str(folder))
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folders = "".join(f"{kind}_temp_path spooled;" for kind in kinds)
    top = "daemon off; master_process off; pid nginx.pid; events {}"
    (folder / "nginx.conf").write_text(f"{top} http {{ access_log nginx.log; {folders}\n{site} }}")
    with (folder / "nginx.log").open("a") as log:
        process = psutil.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], stderr=log)
    try:
        wait_for(lambda: len(process.net_connections()) == 2)
        with httpx.Client(
            base_url=f"https://127.0.0.1:{port}",
            headers={"Host": HOST, "Origin": f"https://{HOST}"},
            verify=ssl.create_default_context(cafile=folder / "fullchain.pem"),
            trust_env=False,
            timeout=PATIENCE_SECONDS,
        ) as client:
            yield client, f"http://127.0.0.1:{plain_port}"
    finally:
        kill_families([process])
