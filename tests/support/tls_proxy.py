"""nginx on loopback, with a certificate of its own, in front of a server."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest
import trustme

from tests.support.ports import free_port
from tests.support.waiting import eventually

# As in nginx's defaults, the server behind it gets another Host than the browser sent.
CONFIG = """
daemon off;
master_process off;
pid {folder}/pid;
events {{}}
http {{
  access_log off;
  {temporary}
  server {{
    listen 127.0.0.1:{port} ssl;
    ssl_certificate {folder}/key.pem;
    ssl_certificate_key {folder}/key.pem;
    location / {{
      proxy_pass {behind};
      proxy_set_header X-Forwarded-Proto $scheme;
    }}
  }}
}}
"""


@contextmanager
def tls_proxy(behind, folder):
    if not (program := shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx isn't installed")
    trustme.CA().issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "key.pem")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = " ".join(f"{each}_temp_path {folder}/{each};" for each in kinds)
    port = free_port()
    config = folder / "nginx.conf"
    config.write_text(CONFIG.format(folder=folder, port=port, behind=behind, temporary=temporary))
    with subprocess.Popen([program, "-e", "stderr", "-p", str(folder), "-c", str(config)]) as process:
        try:
            # It writes this file once it listens.
            assert eventually((folder / "pid").exists)
            yield f"https://127.0.0.1:{port}"
        finally:
            process.terminate()
